#include "engine/analysis/inspect/equation.h"

#include <gmock/gmock.h>

#include "engine/analysis/synthesis/layout_edits.h"
#include "engine/analysis/synthesis/operation.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/model/case/case_file.h"

namespace blascope::inspect {
namespace {

/// A term that is not as expected is marked with !.
std::string formatEquation(const ResolvedCase& resolved, const Equation& equation) {
  std::string text;
  for (const EquationTerm& term : equation.terms)
    text += term.prefix + "[" + formatTermName(resolved, term) + (term.isAsExpected ? "]" : "!]");
  return text + equation.suffix;
}

std::string formatExpectedEquation(const std::string& formula) {
  Case source{.mean = formula, .code = "cublasScopy(h, 0, x, 1, x, 1);"};
  for (const char* name : {"C", "A", "B"})
    source.operands.push_back(
        {.name = name, .type = ElementType::cf32, .shape = {"3", "3"}, .fill = "ramp", .order = Order::row});
  source.operands.push_back({.name = "x", .shape = {"3"}, .fill = "ramp"});
  source.operands.push_back({.name = "alpha", .fill = "2"});
  const ResolvedCase resolved = resolveData(source);
  return formatEquation(resolved, makeExpectedEquation(resolved, 0, 0));
}

CallEquation makeEquationOfCall(const ResolvedCase& resolved, Index batchIndex = 0) {
  const int output = resolved.specification[0].target;
  return makeCallEquation(resolved, findComputingStep(resolved, output)->getCall(), output, batchIndex);
}

TEST(Equation, ArraysAreInTheOrderOfMultiplication) {
  EXPECT_EQ(formatExpectedEquation("C = 2*A*B - C"), "2 ×[A]×[B]−[C]");
  EXPECT_EQ(formatExpectedEquation("C = (A*B)^H"), "[Bᴴ]×[Aᴴ]");
  EXPECT_EQ(formatExpectedEquation("C = (alpha*A*B)^T"), "alpha ×[Bᵀ]×[Aᵀ]");
  EXPECT_EQ(formatExpectedEquation("C = alpha*A*(B + C)"), "alpha ×[A]× ([B]+[C])");
  EXPECT_EQ(formatExpectedEquation("C = (A \\ B)^T"), "[Bᵀ]/[Aᵀ]");
  EXPECT_EQ(formatExpectedEquation("C = diag(x)*A"), "diag([x]) ×[A]");
  EXPECT_EQ(formatExpectedEquation("C = A*B*A*B*A*B*A"), "f([A],[B])");
}

TEST(Equation, EveryCorrectCallReadsItsOperandsAsExpected) {
  for (const Family& family : getFamilies()) {
    const OperationChoices choices = getOperationChoices(family);
    for (int variant = 0; variant < 12; ++variant) {
      Operation operation = findOperationByName(family.name);
      operation.type = variant % 2 == 0 ? ElementType::f32 : ElementType::cf32;
      operation.beta = variant < 6 ? "0" : "2";
      for (std::size_t i = 0; i < choices.flags.size(); ++i)
        operation.flags[choices.flags[i]] =
            getParamKind(choices.flags[i]) == ParamKind::operation ? (variant + i) % 3 : (variant >> (i + 1)) % 2;
      const ResolvedCasePtr resolved =
          resolveCase(applyOperation({}, operation, variant % 4 < 2 ? Order::row : Order::col));
      if (findComputingStep(*resolved, resolved->specification[0].target) == nullptr) continue;
      const CallEquation equation = makeEquationOfCall(*resolved, family.batching == Batching::none ? 0 : 2);
      SCOPED_TRACE(resolved->source.mean + "  " + resolved->program.code);
      EXPECT_THAT(formatEquation(*resolved, equation), testing::Not(testing::HasSubstr("!")));
      EXPECT_TRUE(equation.target.isAsExpected);
    }
  }
}

TEST(Equation, RowMajorProductIsTheTransposedCall) {
  Case source = makeDefaultCase();
  const ResolvedCasePtr resolved = resolveCase(source);
  const CallEquation equation = makeEquationOfCall(*resolved);
  EXPECT_TRUE(equation.isTransposed);
  EXPECT_EQ(equation.terms[0].parameter->stride, Param::ldb);
  EXPECT_EQ(formatTransposedFormula(*resolved, 2), "Cᵀ = BᵀAᵀ");
  setStorageOrder(source, Order::col);
  EXPECT_FALSE(makeEquationOfCall(*resolveCase(source)).isTransposed);
}

TEST(Equation, OnlyTheMisreadOperandOfASquareProductIsMarked) {
  Case source = makeDefaultCase();
  source.sizes = {{"m", "3"}, {"n", "3"}, {"k", "3"}};
  source.arguments[Param::transa] = "CUBLAS_OP_T";
  const ResolvedCasePtr resolved = resolveCase(source);
  const CallEquation equation = makeEquationOfCall(*resolved);
  EXPECT_TRUE(equation.terms[0].isAsExpected);
  EXPECT_FALSE(equation.terms[1].isAsExpected);
  EXPECT_EQ(equation.terms[1].view, makeExpectedEquation(*resolved, 2, 0).terms[1].view.getTransposed());
  EXPECT_TRUE(equation.target.isAsExpected);
}

TEST(Equation, BatchStrideIsWrongFromTheSecondEntry) {
  Case source = applyOperation({}, findOperationByName("gemmStridedBatched"), Order::col);
  source.arguments = {{Param::strideA, "0"}, {Param::batchCount, "2"}};
  const ResolvedCasePtr resolved = resolveCase(source);
  EXPECT_EQ(formatEquation(*resolved, makeEquationOfCall(*resolved, 0)), "[A]×[B]");
  EXPECT_EQ(formatEquation(*resolved, makeEquationOfCall(*resolved, 1)), "[A!]×[B]");
  EXPECT_TRUE(makeEquationOfCall(*resolved, 2).target.view.shape.empty());
}

TEST(Equation, CallThatReadsAnEarlierResultHasNoEquation) {
  Case source = makeDefaultCase();
  lockCall(source);
  source.code = "cublasSscal(h, 6, 2, A, 1);" + source.code;
  EXPECT_EQ(findComputingStep(*resolveCase(source), 2), nullptr);
}

TEST(Equation, RegionsAreMappedByAddress) {
  const EquationTerm stored{.operand = 0, .view = View::makeContiguous(ElementType::f32, {1, 2, 3}, Order::row)};
  const auto mapFirstRow = [&](const View& view, int operand = 0) {
    return mapRegions(std::vector<Region>{{view, {0, 0, 0, 1, view.shape.cols}, 1, operand}}, stored);
  };
  EXPECT_THAT(mapFirstRow(stored.view), testing::ElementsAre(Rect{0, 0, 0, 1, 3}));
  EXPECT_THAT(mapFirstRow(stored.view.getTransposed()), testing::ElementsAre(Rect{0, 0, 0, 2, 1}));
  EXPECT_THAT(mapFirstRow(View::makeContiguous(ElementType::f32, {1, 2, 3}, Order::col)),
              testing::ElementsAre(Rect{0, 0, 0, 1, 1}, Rect{0, 0, 2, 1, 1}, Rect{0, 1, 1, 1, 1}));
  View narrower = stored.view;
  narrower.shape.cols = 2;
  EXPECT_THAT(mapFirstRow(narrower), testing::ElementsAre(Rect{0, 0, 0, 1, 2}));
  EXPECT_THAT(mapFirstRow(stored.view, 1), testing::IsEmpty());
}

}  // namespace
}  // namespace blascope::inspect

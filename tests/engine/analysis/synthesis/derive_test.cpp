#include <algorithm>

#include "engine/analysis/check/checker.h"
#include "engine/analysis/synthesis/operation.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/device/cpu/cpu_device.h"
#include "engine/model/case/case_file.h"
#include "tests/support/error_message.h"
#include "tests/support/naive_matrix.h"
#include "tests/support/random_algorithm_input.h"
#include "tests/support/random_generator.h"

namespace blascope {
namespace {

Operation makeRandomOperation(const Family& family, ElementType type, RandomGenerator& rng) {
  Operation operation{std::string(family.name), type};
  operation.alpha = rng.pickOne({"1", "2", "-3"});
  operation.beta = rng.pickOne({"0", "1", "-2"});
  const bool hasRealScalars = family.name.starts_with("her") || family.name.starts_with("hpr") ||
                              family.name.starts_with("real") || family.name.starts_with("rot");
  if (isComplex(type) && !hasRealScalars && rng.drawOneIn(2)) operation.alpha = "1+2i";
  for (const Param flag : getOperationChoices(family).flags)
    operation.flags[flag] = static_cast<int>(rng.drawInteger(0, getParamKind(flag) == ParamKind::operation ? 2 : 1));
  return operation;
}

Case makeRandomCase(const Operation& operation, RandomGenerator& rng) {
  Case source = applyOperation({}, operation);
  source.seed = rng.drawInteger(0, 1000);
  // Such a routine fixes the order and most strides of its arrays.
  if (usesAlgorithm(*findFamilyByName(operation.routine))) return source;
  const bool isSquare = rng.drawOneIn(4);
  for (auto& [size, value] : source.sizes) value = std::to_string(isSquare ? 4 : rng.drawInteger(1, 7));
  for (Operand& operand : source.operands) {
    if (operand.fill == "ramp") operand.fill = "integers";
    if (operand.shape.size() == 1) operand.inc = rng.pickOne({"", "", "2", "-1", "-3"});
    if (operand.shape.size() == 3 && rng.drawOneIn(3)) operand.batchStride = "400";
    if (!operand.shape.empty() && rng.drawOneIn(4)) operand.offset = "48";
    if (!operand.order) continue;
    operand.order = rng.pickOne({Order::row, Order::col});
    if (!operand.packed && (isInteger(operand.type) || rng.drawOneIn(2))) operand.ld = "20";
  }
  return source;
}

void expectCorrectCode(Checker& checker, const Case& source) {
  const CheckResultPtr outcome = checker.check(source);
  const ResolvedCase& resolved = *outcome->resolved;
  SCOPED_TRACE(resolved.program.code);
  ASSERT_EQ(getName(outcome->verdict), "match") << outcome->summary;
  ASSERT_EQ(outcome->outputs.size(), resolved.specification.size());
  for (std::size_t i = 0; i < resolved.specification.size(); ++i) {
    const Matrix& result = outcome->outputs[i].result;
    EXPECT_TRUE(matchesExpected(result, evaluateNaively(resolved.specification[i].value, outcome->inputs),
                                1e-13 + 16 * getTraits(result.view.type).roundoff));
  }
  // The exported code must be correct as written, without further derivation.
  EXPECT_EQ(checker.check(parseCase(formatCase(resolved.toExplicitCase())))->verdict, Verdict::match);
}

TEST(Derive, CodeIsCorrectForAnyOrdersFlagsAndTypes) {
  const auto device = makeCpuDevice();
  Checker checker(*device);
  for (const Family& family : getFamilies())
    for (const ElementType type : getOperationChoices(family).types)
      for (int seed = 0; seed < 6; ++seed) {
        RandomGenerator rng(computeStableHash(family.name) + 100 * static_cast<int>(type) + seed);
        const Case source = makeRandomCase(makeRandomOperation(family, type, rng), rng);
        SCOPED_TRACE(formatCase(source));
        // Only geam conjugates, and it takes neither a batch nor a negative increment.
        const bool hasNegativeIncrement =
            std::ranges::any_of(source.operands, [](const Operand& operand) { return operand.inc.starts_with('-'); });
        // No routine transposes a packed triangle, and cublasLt adds a bias only along the rows of its output.
        const bool dependsOnOrder = family.hasParam(Param::AP) || family.hasParam(Param::bias);
        const bool mayFail =
            dependsOnOrder || (isComplex(type) && (family.batching != Batching::none || hasNegativeIncrement));
        if (mayFail && getErrorMessage([&] { resolveCase(source); }).starts_with("mean: no cuBLAS call")) continue;
        expectCorrectCode(checker, source);
      }
}

TEST(Derive, CopiesNeverUseAnUnrelatedOperand) {
  Case source = applyOperation({}, {"her2k", ElementType::cf32, "2", "3", {{Param::trans, cublas::opC}}}, Order::col);
  source.sizes = {{"n", "1"}, {"k", "1"}};
  source.findOperand("A")->order = Order::row;
  EXPECT_EQ(resolveCase(source)->program.code.find("gemm"), std::string::npos);
}

TEST(Derive, EmptyMatrixKeepsSizeNamesAndValidLeadingDimension) {
  Case source = makeDefaultCase();
  source.setSize("n", "0");
  EXPECT_EQ(resolveCase(source)->program.code,
            "cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, 1, B, n > 0 ? n : 1, A, k, 0, C, n > 0 ? n : 1);\n");
}

TEST(Derive, RowMajorProductExchangesItsFactors) {
  EXPECT_EQ(resolveCase(makeDefaultCase())->program.code,
            "cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, 1, B, n, A, k, 0, C, n);\n");
}

TEST(Derive, OverriddenArgumentIsPassedEvenIfInvalid) {
  const auto device = makeCpuDevice();
  Checker checker(*device);
  Case source = makeDefaultCase();
  source.arguments = {{Param::lda, "1"}};
  EXPECT_EQ(checker.check(source)->verdict, Verdict::rejected);
  source.arguments = {{Param::k, "k - 1"}};
  EXPECT_EQ(checker.check(source)->verdict, Verdict::mismatch);
}

void mutateOneArgument(Call& call, RandomGenerator& rng) {
  const Index position = rng.drawInteger(0, std::ssize(call.arguments) - 1);
  auto& [integer, pointer, literal] = call.arguments[position];
  if (literal)
    literal = rng.pickOne({0.0, 1.0, 5.0});
  else if (isPointer(getParamKind(call.getFamily().params[position])))
    pointer = call.arguments[rng.drawInteger(0, std::ssize(call.arguments) - 1)].pointer;
  else
    integer = rng.pickOne<Index>({integer ^ 1, integer - 1, integer + 1, -integer});
}

// A proof skips the CPU model, so a false proof would report a bug as a rounding error, or hide it.
TEST(Proof, FailsForMutatedCallWithDifferentResult) {
  const auto device = makeCpuDevice();
  Checker checker(*device);
  int unprovedCount = 0;
  for (const Family& family : getFamilies())
    for (int seed = 0; seed < 4; ++seed) {
      RandomGenerator rng(computeStableHash(family.name) + seed);
      const std::vector<ElementType> types = getOperationChoices(family).types;
      Case source = makeRandomCase(makeRandomOperation(family, types[seed % types.size()], rng), rng);
      ResolvedCasePtr correctCase;
      if (getErrorMessage([&] { correctCase = resolveCase(source); }) != "no error" ||
          correctCase->program.steps.empty())
        continue;
      for (int mutation = 0; mutation < 25; ++mutation) {
        auto mutatedCase = std::make_shared<ResolvedCase>(*correctCase);
        mutateOneArgument(std::get<Call>(mutatedCase->program.steps.back().action), rng);
        const CheckResultPtr outcome = checker.check(mutatedCase);
        unprovedCount += outcome->isProved ? 0 : 1;
        EXPECT_TRUE(outcome->isProved ? outcome->verdict == Verdict::match : outcome->verdict != Verdict::inaccurate)
            << formatCase(correctCase->toExplicitCase()) << "change " << mutation << ": " << outcome->summary;
      }
    }
  EXPECT_GT(unprovedCount, 2000);
}

}  // namespace
}  // namespace blascope

#include "engine/analysis/inspect/element_explanation.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "engine/analysis/check/checker.h"
#include "engine/analysis/inspect/argument_assessment.h"
#include "engine/analysis/inspect/memory_map.h"
#include "engine/analysis/synthesis/operation.h"
#include "engine/model/case/case_file.h"
#include "tests/engine/analysis/inspect/expression_text.h"

namespace blascope::inspect {
namespace {

using testing::ElementsAre;

MemoryReplayPtr makeReplay(const Case& source) {
  const auto device = openDevice({.kind = DeviceChoice::Kind::cpu});
  return std::make_shared<MemoryReplay>(Checker(*device).check(source));
}

Case readGalleryCase(std::string_view name) { return readCase(fmt::format("resources/gallery/{}.toml", name)); }

std::string formatExpansion(const ElementFormula& formula, Index maxFactorCount = 100) {
  WorkBudget budget;
  return formatScalarExpression(formula.expandFormula(maxFactorCount, budget));
}

std::string formatActualSum(const ElementExplanation& explanation, Index maxFactorCount = 100) {
  return formatExpansion(explanation.replay->makeFormula(explanation.writes.back()), maxFactorCount);
}

MemoryMap makeMemoryMap(const MemoryReplayPtr& replay, int operand, int step = 0) {
  const auto arguments = getArrayArguments(*replay, step);
  return {replay, *std::ranges::find(arguments, operand, &ArrayArgument::operand)};
}

/// Returns a letter for each element, in upper case if the call accesses it: c for an initialized element, p for
/// padding, and so on.
std::string formatStates(const MemoryMap& map) {
  std::string states;
  for (Index element = map.getElementRange().begin; element < map.getElementRange().end; ++element) {
    const MemoryMap::Bucket bucket = map.computeBucket({element, element + 1});
    states += (bucket.accessedIndex ? "CPNUDBE" : "cpnudbe")[static_cast<int>(bucket.element.state)];
  }
  return states;
}

TEST(ElementExplanation, ListsExpectedAndActualTerms) {
  const ElementExplanation explanation =
      explainElement(makeReplay(readGalleryCase("1-rows-and-columns/gemm-row-major")), 0, {});
  EXPECT_EQ(formatExpansion(explanation.expectedFormula), "1·1 + 2·5 + 3·9");
  EXPECT_EQ(formatActualSum(explanation), "1·1 + 3·2 + 5·3");
  EXPECT_EQ(explanation.reference, Complex(38));
  EXPECT_EQ(explanation.result, Complex(22));

  const ElementFormula actual = explanation.replay->makeFormula(explanation.writes[0]);
  WorkBudget budget;
  const ElementFormula::Term secondTerm = actual.getTerm(1, budget);
  EXPECT_EQ(formatScalarExpression(secondTerm.expression, &explanation.replay->getResolvedCase()), "A[0,2]·B[0,1]");
  EXPECT_EQ(actual.computePartialSum(2, budget), Complex(7));
  for (Index element = 0; element < 6; ++element) {
    const Range bytes{4 * element, 4 * element + 4};
    EXPECT_EQ(overlapsBytes(explanation.expectedFormula.getSources(), 0, bytes), element < 3);
    EXPECT_EQ(overlapsBytes(actual.getSources(), 0, bytes), element % 2 == 0);
    EXPECT_EQ(overlapsBytes(secondTerm.sources, 0, bytes), element == 2);
  }
}

void expectElementsWithin(const ScalarExpression& expression, const std::vector<Region>& sources) {
  if (expression.kind == ScalarExpression::Kind::element && expression.element.address) {
    EXPECT_TRUE(overlapsBytes(sources, expression.element.operand, expression.element.getByteRange()));
  }
  for (const ScalarExpression& child : expression.children) expectElementsWithin(child, sources);
}

/// Returns true if the element's value could be computed, which only a solve prevents.
bool expectSumsTo(const ElementFormula& formula, Complex expected, double tolerance) {
  WorkBudget budget;
  const ScalarExpression expansion = formula.expandFormula(1000, budget);
  expectElementsWithin(expansion, formula.getSources());
  if (formatScalarExpression(expansion).contains("solved from")) return false;
  const Complex sentinel(1e300);
  EXPECT_NEAR(std::abs(expansion.evaluate().value_or(sentinel) - expected), 0, tolerance)
      << formatScalarExpression(expansion);
  EXPECT_NEAR(std::abs(formula.computePartialSum(formula.getTermCount(), budget).value_or(sentinel) - expected), 0,
              tolerance);
  return true;
}

TEST(ElementExplanation, TermsOfChainedFormulaSumToReference) {
  const MemoryReplayPtr replay = makeReplay(parseCase(R"(mean = "h = A*x then y = A*h"
[operands]
A = { type = "f64", shape = [2, 2], order = "col", fill = "ramp" }
x = { type = "f64", shape = [2], fill = 1 }
h = { type = "f64", shape = [2], fill = 9 }
y = { type = "f64", shape = [2] })"));
  const ElementExplanation explanation = explainElement(replay, 1, {});
  EXPECT_TRUE(expectSumsTo(explanation.expectedFormula, 17, 0));
  EXPECT_EQ(formatActualSum(explanation), "1·3 + 2·7");
}

TEST(ElementExplanation, TermsSumToReferenceAndResultForEveryFamily) {
  int evaluatedCount = 0;
  for (const Family& family : getFamilies())
    for (const int variant : {0, 1, 2, 3}) {
      SCOPED_TRACE(fmt::format("{} variant {}", family.name, variant));
      const OperationChoices choices = getOperationChoices(family);
      const auto complexType = std::ranges::find_if(choices.types, [](ElementType type) { return isComplex(type); });
      Operation operation{std::string(family.name),
                          variant >= 2 && complexType != choices.types.end() ? *complexType : choices.types[0], "2",
                          "3"};
      for (const Param flag : choices.flags) operation.flags[flag] = variant % 2;
      const MemoryReplayPtr replay =
          makeReplay(applyOperation(makeDefaultCase(), operation, variant % 3 == 0 ? Order::row : Order::col));
      for (const Comparison& output : replay->getCheckResult().outputs) {
        const View& view = replay->getResolvedCase().operands[output.operand].view;
        const double tolerance = 1e-2 * (1 + output.range.getMaxAbs());
        for (ElementIndex element{view.shape.batch - 1}; element.row < view.shape.rows; ++element.row)
          for (element.col = 0; element.col < view.shape.cols; ++element.col) {
            if (!view.isStored(element.row, element.col)) continue;
            const ElementExplanation explanation =
                explainElement(replay, &output - replay->getCheckResult().outputs.data(), element);
            ASSERT_TRUE(explanation.result && !explanation.writes.empty());
            evaluatedCount +=
                expectSumsTo(explanation.expectedFormula, explanation.reference, 1e-9 * tolerance) ? 1 : 0;
            expectSumsTo(replay->makeFormula(explanation.writes.back()), *explanation.result, tolerance);
          }
      }
    }
  EXPECT_GT(evaluatedCount, 800);
}

TEST(ElementExplanation, NamesStateOfInvalidReads) {
  EXPECT_EQ(formatActualSum(explainElement(
                makeReplay(readGalleryCase("3-allocations-and-copies/dgmm-copy-in-elements")), 0, {0, 9, 0})),
            "‹not copied›·‹not copied›");
  EXPECT_EQ(
      formatActualSum(explainElement(makeReplay(readGalleryCase("2-sizes-and-strides/increment-ignored")), 0, {})),
      "1·10 + ‹padding›·10 + ‹padding›·10 + 2·10");
  EXPECT_THAT(formatActualSum(
                  explainElement(makeReplay(readGalleryCase("3-allocations-and-copies/row-sums-x-too-short")), 0, {})),
              testing::HasSubstr("4·1 + 5·‹out of bounds›"));
}

TEST(ElementExplanation, ReplaysEarlierStepsThatWroteTheElement) {
  const ElementExplanation explanation =
      explainElement(makeReplay(readGalleryCase("2-sizes-and-strides/scal-once-per-element")), 0, {0, 2, 0});
  ASSERT_EQ(explanation.writes.size(), 3);
  EXPECT_EQ(formatExpansion(explanation.expectedFormula), "2·3");
  EXPECT_EQ(formatExpansion(explanation.replay->makeFormula(*explanation.findWrite(1))), "2·6");
  EXPECT_EQ(formatActualSum(explanation), "2·12");
}

TEST(ElementExplanation, OmitsImplicitZerosAndListsSolveDependencies) {
  EXPECT_EQ(formatExpansion(
                explainElement(makeReplay(readGalleryCase("5-triangles-and-bands/gbmv-row-major-band")), 0, {0, 2, 0})
                    .expectedFormula),
            "12·1 + 13·1 + 14·1");
  const ElementExplanation solve =
      explainElement(makeReplay(readGalleryCase("5-triangles-and-bands/right-trsm-row-major")), 0, {0, 1, 1});
  EXPECT_EQ(formatExpansion(solve.expectedFormula), "solved from 2×2 of L and 2×1 of B");
  const auto sources = solve.replay->makeFormula(solve.writes[0]).getSources();
  for (Index element = 0; element < 6; ++element)
    EXPECT_EQ(overlapsBytes(sources, 1, {4 * element, 4 * element + 4}), element == 1 || element == 3);
}

TEST(ElementExplanation, ReadsOnlyRequestedTermsOfLongSum) {
  Case source = readGalleryCase("2-sizes-and-strides/increment-ignored");
  source.setSize("n", "3000000");
  source.findOperand("x")->inc = "1";
  const ElementExplanation explanation = explainElement(makeReplay(source), 0, {});
  const ElementFormula actual = explanation.replay->makeFormula(explanation.writes[0]);
  WorkBudget budget{100};
  EXPECT_EQ(formatScalarExpression(actual.expandFormula(4, budget)), "1·10 + 2·10 + … [3,000,000 terms]");
  EXPECT_EQ(actual.getTerm(2'999'999, budget).expression.evaluate(), Complex(3e7));
  EXPECT_EQ(budget.remaining, 94);
  EXPECT_FALSE(actual.computePartialSum(actual.getTermCount(), budget));
}

TEST(MemoryMap, ReportsStateAndAccessOfEachElement) {
  EXPECT_EQ(formatStates(makeMemoryMap(makeReplay(readGalleryCase("2-sizes-and-strides/pitch-ignored")), 0)),
            "CCCPPCCCPPCCcppccc");
  EXPECT_EQ(
      formatStates(makeMemoryMap(makeReplay(readGalleryCase("3-allocations-and-copies/row-sums-x-too-short")), 1)),
      "CCCCEEEE");
  const MemoryReplayPtr shortCopyReplay = makeReplay(readGalleryCase("3-allocations-and-copies/dgmm-copy-in-elements"));
  EXPECT_EQ(formatStates(makeMemoryMap(shortCopyReplay, 0)), "CCCCNNNNNNNNNNNN");
  EXPECT_EQ(formatStates(makeMemoryMap(shortCopyReplay, 2)), "CCCCDDDDDDDDDDDD");
  EXPECT_EQ(formatStates(makeMemoryMap(makeReplay(readGalleryCase("2-sizes-and-strides/scal-once-per-element")), 0, 2)),
            "ccCCCCCCEE");
}

TEST(MemoryMap, TracksWritesOfEachLoopIteration) {
  Case source = readGalleryCase("2-sizes-and-strides/right-negative-increment");
  source.setSize("n", "40");
  source.code = "for (int i = 0; i < n; ++i) cublasScopy(h, 1, x + n - 1 - i, 1, y + i, 1);";
  const MemoryMap map = makeMemoryMap(makeReplay(source), 1, 30);
  EXPECT_EQ(formatStates(map), std::string(30, 'c') + "C" + std::string(9, 'u'));
  WorkBudget budget;
  EXPECT_EQ(map.loadValue(map.getElement(4 * 7, ElementType::f32), budget).value, Complex(8));
}

TEST(MemoryMap, ShowsWhatARejectedCallWouldRead) {
  const MemoryReplayPtr replay = makeReplay(readGalleryCase("1-rows-and-columns/row-sums-m-n-swapped"));
  EXPECT_FALSE(replay->isStepExecuted(0));
  EXPECT_EQ(formatStates(makeMemoryMap(replay, 0)), std::string(30, 'C') + std::string(20, 'c'));
  EXPECT_THAT(formatMemoryErrors(*replay, makeMemoryMap(replay, 1).getArgument()),
              ElementsAre("goes 20 bytes past the end"));
}

TEST(MemoryMap, KeepsSingleHazardVisibleWhenZoomedOut) {
  Case source = readGalleryCase("3-allocations-and-copies/right-dgmm-elementwise");
  source.setSize("n", "1000000");
  source.findOperand("x")->allocBytes = "4 * n - 4";
  const MemoryMap map = makeMemoryMap(makeReplay(source), 0);
  EXPECT_FALSE(map.computeBucket({0, 500'000}).isHazard);
  const MemoryMap::Bucket last = map.computeBucket({500'000, map.getElementRange().end});
  EXPECT_TRUE(last.isHazard);
  EXPECT_EQ(last.element.state, ElementState::pastEnd);
}

TEST(LayoutRelation, DescribesHowTheCallInterpretsAnOperand) {
  const auto describeRelation = [](std::string_view name, int operand) {
    const MemoryReplayPtr replay = makeReplay(readGalleryCase(name));
    return computeLayoutRelation(replay->getResolvedCase(), makeMemoryMap(replay, operand).getArgument()).text;
  };
  EXPECT_EQ(describeRelation("1-rows-and-columns/gemm-row-major", 0), "not the A you stored");
  EXPECT_EQ(describeRelation("1-rows-and-columns/right-gemm-row-major", 0), "the A you stored, transposed");
  EXPECT_EQ(describeRelation("1-rows-and-columns/right-row-sums", 0), "the A you stored");
  EXPECT_EQ(describeRelation("2-sizes-and-strides/right-submatrix", 0), "the A you stored");
  EXPECT_EQ(describeRelation("2-sizes-and-strides/right-negative-increment", 0), "the x you stored");
  EXPECT_EQ(describeRelation("2-sizes-and-strides/one-term-short", 0), "a part of your A, transposed");
  EXPECT_EQ(describeRelation("4-scalars-and-types/sgemm-on-doubles", 0), "f64 bytes, interpreted as f32");
  EXPECT_EQ(describeRelation("5-triangles-and-bands/syrk-wrong-triangle", 1), "the other triangle of your C");
  EXPECT_EQ(describeRelation("5-triangles-and-bands/gbmv-row-major-band", 0), "the A you stored, transposed");
  EXPECT_EQ(describeRelation("5-triangles-and-bands/packed-wrong-triangle", 0), "not the A you stored");
  EXPECT_EQ(describeRelation("6-batches/outputs-overlap", 2), "batch stride 0; yours is 8");
  EXPECT_EQ(describeRelation("6-batches/right-pointer-arrays", 3), "the As you stored");
}

TEST(ElementExplanation, LayoutsThatDisagreeHaveArgumentsButNoFormula) {
  for (const Param size : {Param::rowsA, Param::colsA, Param::rowsB, Param::colsD}) {
    Case source = applyOperation(makeDefaultCase(), findOperationByName("ltMatmul"));
    source.arguments[size] = "7";
    const MemoryReplayPtr replay = makeReplay(source);
    ASSERT_EQ(replay->getCheckResult().verdict, Verdict::rejected) << getName(size);
    EXPECT_TRUE(explainElement(replay, 0, {}).writes.empty()) << getName(size);
    EXPECT_GE(assessArguments(replay, getArrayArguments(*replay, 0)).size(), 3) << getName(size);
  }
}

}  // namespace
}  // namespace blascope::inspect

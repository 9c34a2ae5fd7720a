#include "engine/analysis/diff/explanation.h"

#include <fmt/core.h>

#include "engine/analysis/diff/precision.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"

namespace blascope {
namespace {

/// The more specific patterns first.
constexpr auto patternFinders = std::to_array<PatternFinder*>(
    {findAxisOrder, findOverflow, findUnwrittenRegion, findReinterpretedBits, findTruncation, findCoarserRounding,
     findRegularPermutation, findShift, findLeadingDimension, findArbitraryPermutation, findAffineError,
     findIntermediateOverflow, findWrongRegion});

std::optional<Pattern> findPattern(const DiffScan& scan, const TaskContext& task) {
  const PatternSearch search(scan, task);
  if (scan.getActualTensor().getShape() != scan.getExpectedTensor().getShape()) return findAxisOrder(search);
  std::optional<Pattern> partialPattern;
  for (PatternFinder* const find : patternFinders) {
    task.throwIfStopped();
    std::optional<Pattern> pattern = find(search);
    if (!pattern) continue;
    // A shift or a pitch leaves elements without a source, which a permutation may explain.
    const bool isNearlyComplete = 4 * pattern->explainedCount >= 3 * pattern->mismatchCount;
    if (isNearlyComplete && (!partialPattern || pattern->kind == PatternKind::permutation)) return pattern;
    if (!partialPattern && 5 * pattern->explainedCount >= pattern->mismatchCount) partialPattern = std::move(pattern);
  }
  return partialPattern;
}

DiffScan scanWithScales(const Tensor& actual, const Tensor& expected, const ValueScales& scales,
                        const ExtraRounding& extra, const TaskContext& task) {
  return {actual, expected, scales,
          makeRoundingModel(getTraits(actual.getType()).component, getTraits(expected.getType()).component,
                            scales.typical, extra),
          task};
}

DiffScan rescanWithNoise(const DiffScan& scan, ExtraRounding extra, double noise, const TaskContext& task) {
  extra.minNoise = noise;
  return scanWithScales(scan.getActualTensor(), scan.getExpectedTensor(), scan.getScales(), extra, task);
}

/// A function of the expected values that no kind of pattern covers, as a sentence, or else nothing.
std::string describeElementwiseRelation(const DiffScan& scan, const TaskContext& task) {
  using Relation = std::pair<std::string_view, double (*)(double, double)>;
  constexpr auto relations = std::to_array<Relation>(
      {{"actual = max(expected, 0)", [](double actual, double expected) { return actual - std::max(expected, 0.0); }},
       {"expected = max(actual, 0)", [](double actual, double expected) { return std::max(actual, 0.0) - expected; }},
       {"|actual| = |expected|",
        [](double actual, double expected) { return std::abs(actual) - std::abs(expected); }}});
  const PatternSearch search(scan, task);
  for (const auto& [text, computeResidual] : relations)
    if (!scan.hasComplexValues() && scan.getMismatchCount() > 1 && search.holdsEverywhere([&](Index index) {
          return std::abs(computeResidual(scan.getActual(index).real(), scan.getExpected(index).real())) <=
                 scan.getLimit(index).getTotal();
        }))
      return fmt::format(" In every element, {}.", text);
  return "";
}

Pattern makeUnexplainedPattern(const DiffScan& scan, const TaskContext& task) {
  Index nonFiniteCount = 0;
  if (!std::isfinite(scan.getTotals().maxDifference))
    scan.visitMismatches(
        [&](Index index) { return nonFiniteCount += std::isfinite(scan.computeDifference(index)) ? 0 : 1, true; });
  std::string description =
      "No pattern explains the difference: other axis orders, leading dimensions, shifts, permutations, factors, added "
      "terms, regions and conversions were tried.";
  if (nonFiniteCount > 0)
    description += fmt::format(" In {}, one tensor has an infinity or a NaN that the other lacks.",
                               formatCount(nonFiniteCount, "element"));
  return {PatternKind::unexplained, description + describeElementwiseRelation(scan, task), 0, scan.getMismatchCount()};
}

}  // namespace

DiffScan scanWithRounding(const Tensor& actual, const Tensor& expected, const ExtraRounding& extra,
                          const TaskContext& task) {
  return scanWithScales(actual, expected, estimateValueScales(expected), extra, task);
}

std::vector<Pattern> explainDifference(const DiffScan& scan, const ExtraRounding& extra, const TaskContext& task) {
  if (auto pattern = findPattern(scan, task)) return {std::move(*pattern)};
  const bool hasFloats = !isInteger(scan.getActualTensor().getType()) && scan.getModel().isStatistical;
  for (const TensorType type : {TensorType::f32, TensorType::f16, TensorType::bf16}) {
    if (!hasFloats || getArithmeticNoise(type) <= scan.getModel().noise) continue;
    const DiffScan coarseScan = rescanWithNoise(scan, extra, getArithmeticNoise(type), task);
    // A few elements just beyond the limit are the tail of the noise, and no fault of their own.
    if (coarseScan.getTotals().maxExcess < 2 && coarseScan.isRoundingElsewhere())
      return {isNoiseLike(scan) ? makePrecisionPattern(scan, scan.computeRelativeError())
                                : makeUnexplainedPattern(scan, task)};
    if (auto pattern = findPattern(coarseScan, task)) {
      if (pattern->kind == PatternKind::precision) return {std::move(*pattern)};
      return {
          std::move(*pattern),
          {PatternKind::precision,
           fmt::format("The rounding that remains is that of {} arithmetic, which is coarser than the stored types.",
                       type == TensorType::f16 ? "TF32 or f16" : getName(type))}};
    }
  }
  constexpr double float8Noise = 0.25;
  if (hasFloats && resemblesFloat8Operands(scan) && isNoiseLike(scan) &&
      rescanWithNoise(scan, extra, float8Noise, task).isMatch())
    return {makePrecisionPattern(scan, scan.computeRelativeError())};
  return {makeUnexplainedPattern(scan, task)};
}

}  // namespace blascope

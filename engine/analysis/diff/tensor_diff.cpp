#include "engine/analysis/diff/tensor_diff.h"

#include "engine/analysis/diff/explanation.h"
#include "engine/core/base/error.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"

namespace blascope {
namespace {

/// `tensor`, with imaginary parts of zero if it is real and `other` is complex.
Tensor promoteToComplex(const Tensor& tensor, const Tensor& other) {
  if (isComplex(tensor.getType()) || !isComplex(other.getType())) return tensor;
  const TensorType component = tensor.getType() == TensorType::f32 ? TensorType::f32 : TensorType::f64;
  const ElementType type = component == TensorType::f32 ? ElementType::cf32 : ElementType::cf64;
  const auto buffer = HostBuffer::allocate(tensor.getElementCount() * getElementSize(type));
  for (Index i = 0; i < tensor.getElementCount(); ++i)
    storeElement(type, tensor.getValue(i), buffer->data() + i * getElementSize(type));
  return {component == TensorType::f32 ? TensorType::cf32 : TensorType::cf64,
          tensor.getShape(),
          {},
          buffer->data(),
          buffer};
}

std::vector<ElementDifference> listWorstElements(const DiffScan& scan) {
  constexpr Index maxCount = 5;
  std::vector<ElementDifference> elements;
  for (const Index index : scan.findWorstElements(maxCount))
    if (scan.getMismatchCount() == 0 || scan.isMismatch(index)) elements.push_back(describeDifference(scan, index));
  return elements;
}

std::string formatSummary(const DiffScan& scan, Verdict verdict) {
  const std::string elements = formatCount(scan.getElementCount(), "element");
  if (verdict == Verdict::match) {
    if (scan.getTotals().maxDifference == 0) return fmt::format("Match: equal in {}.", elements);
    return fmt::format("Match: {} in {}.",
                       scan.getModel().isStatistical ? "only rounding differs" : "within the tolerance", elements);
  }
  const std::string_view word = verdict == Verdict::inaccurate ? "Inaccurate" : "Mismatch";
  if (scan.getMismatchCount() == 0)
    return fmt::format("{}: each element is within its tolerance, but the error as a whole is not rounding.", word);
  return fmt::format("{} in {} of {}.", word, formatInteger(scan.getMismatchCount()), elements);
}

std::vector<Pattern> listMatchNotes(const DiffScan& scan) {
  if (scan.getNonzeroCount() == 0 && scan.getElementCount() > 1)
    return {{PatternKind::weakTest, "Every expected value is zero, infinite or NaN, so this match shows little."}};
  if (scan.getModel().isStatistical && scan.computeRelativeError() > 0.25)
    return {{PatternKind::precision,
             fmt::format("The values are too small for the stored type: its rounding is {} of their norm.",
                         formatApproximate(scan.computeRelativeError()))}};
  return {};
}

std::vector<Pattern> explainShapes(const Tensor& actual, const Tensor& expected, const ExtraRounding& extra,
                                   const TaskContext& task) {
  if (actual.getElementCount() != expected.getElementCount() || expected.getElementCount() == 0)
    return {{PatternKind::unexplained,
             fmt::format("Actual has {}, and expected has {}.", formatCount(actual.getElementCount(), "element"),
                         formatInteger(expected.getElementCount()))}};
  const DiffScan scan = scanWithRounding(actual, expected, extra, task);
  if (scan.isMatch()) {
    const bool hasPermutedShape = std::ranges::is_permutation(actual.getShape(), expected.getShape());
    const bool isVector =
        std::ranges::max(actual.getRank() > 0 ? actual.getShape() : Extents{1}) == actual.getElementCount();
    return {{!hasPermutedShape ? PatternKind::dimension
             : isVector        ? PatternKind::transpose
                               : PatternKind::order,
             "Only the shapes differ: the values match in row-major order."}};
  }
  std::vector<Pattern> findings = explainDifference(scan, extra, task);
  if (findings[0].kind == PatternKind::unexplained || findings[0].kind == PatternKind::precision)
    return {
        {PatternKind::unexplained, "The element counts are equal, but no order of the axes makes the values match."}};
  // With different shapes, a count of mismatches means nothing.
  findings[0] = {findings[0].kind, findings[0].description, 0, 0, "Undoing this leaves only rounding."};
  return findings;
}

DiffScan scanWithTolerance(const Tensor& actual, const Tensor& expected, FixedTolerance tolerance,
                           const TaskContext& task) {
  return {actual,
          expected,
          estimateValueScales(expected),
          {.noise = tolerance.relative,
           .noiseFloor = std::max(tolerance.absolute, std::numeric_limits<double>::min()),
           .isStatistical = false},
          task};
}

/// For a `scan` that is no match.
std::vector<Pattern> explainScan(const DiffScan& scan, const DiffOptions& options, const TaskContext& task) {
  if (!options.tolerance) return explainDifference(scan, options.extraRounding, task);
  // A pattern is verified against rounding, whatever tolerance decides the verdict.
  const DiffScan roundingScan =
      scanWithRounding(scan.getActualTensor(), scan.getExpectedTensor(), options.extraRounding, task);
  if (!roundingScan.isMatch()) return explainDifference(roundingScan, options.extraRounding, task);
  return {{PatternKind::precision, "The tensors differ only by rounding, but the given tolerance is tighter than that.",
           scan.getMismatchCount(), scan.getMismatchCount()}};
}

}  // namespace

ElementDifference describeDifference(const DiffScan& scan, Index flatIndex) {
  const auto formatValue = [&](const Tensor& tensor, Complex value) {
    return scan.hasComplexValues() ? formatRounded(value, tensor.getType() == TensorType::cf64 ? 16 : 8)
                                   : tensor.formatValue(flatIndex);
  };
  const Complex actual = scan.getActual(flatIndex), expected = scan.getExpected(flatIndex);
  return {unravelIndex(flatIndex, scan.getExpectedTensor().getShape()),
          formatValue(scan.getActualTensor(), actual),
          formatValue(scan.getExpectedTensor(), expected),
          actual,
          expected,
          scan.computeDifference(flatIndex),
          scan.getLimit(flatIndex).getTotal(),
          scan.isMismatch(flatIndex)};
}

TensorDiff diffTensors(const Tensor& actual, const Tensor& expected, const DiffOptions& options,
                       const TaskContext& task) {
  for (const auto& [name, value] :
       {std::pair{"rtol", options.tolerance.value_or({}).relative}, {"atol", options.tolerance.value_or({}).absolute}})
    if (!(value >= 0) || std::isinf(value))
      throw InputError("{} is {}, but must be finite and not negative", name, value);
  TensorDiff diff{promoteToComplex(actual, expected), promoteToComplex(expected, actual)};
  if (actual.getShape() != expected.getShape()) {
    diff.verdict = Verdict::mismatch;
    diff.summary = fmt::format("Mismatch in shape: actual is {}, and expected is {}.", formatExtents(actual.getShape()),
                               formatExtents(expected.getShape()));
    diff.findings = explainShapes(diff.actual, diff.expected, options.extraRounding, task);
    return diff;
  }
  if (expected.getElementCount() == 0) {
    diff.summary = "Match: both tensors are empty.";
    return diff;
  }
  diff.scan = std::make_shared<const DiffScan>(
      options.tolerance ? scanWithTolerance(diff.actual, diff.expected, *options.tolerance, task)
                        : scanWithRounding(diff.actual, diff.expected, options.extraRounding, task));
  diff.findings = diff.scan->isMatch() ? listMatchNotes(*diff.scan) : explainScan(*diff.scan, options, task);
  if (!diff.scan->isMatch())
    diff.verdict = diff.findings[0].kind == PatternKind::precision ? Verdict::inaccurate : Verdict::mismatch;
  diff.summary = formatSummary(*diff.scan, diff.verdict);
  diff.worstElements = listWorstElements(*diff.scan);
  return diff;
}

}  // namespace blascope

#include "engine/frontend/program/specification/similar_reference.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "engine/analysis/diff/tensor_diff.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"

namespace blascope::program {
namespace {

/// The row-major shapes whose row length is an argument of the last step, and then the vector's own.
std::vector<Extents> listPlausibleShapes(const RecordedRun& recorded, const Slice& slice, Index elementCount) {
  constexpr std::size_t maxMatrixShapeCount = 4;
  std::vector<Extents> shapes;
  if (!slice.steps.empty())
    for (const capture::StepArgument& argument : recorded.steps[slice.steps.back()].arguments | std::views::reverse)
      if (const Index length = argument.value; argument.buffer < 0 && length > 1 && length < elementCount &&
                                               elementCount % length == 0 && shapes.size() < maxMatrixShapeCount &&
                                               !std::ranges::contains(shapes, Extents{elementCount / length, length}))
        shapes.push_back({elementCount / length, length});
  shapes.push_back({elementCount});
  return shapes;
}

}  // namespace

double computeSimilarity(std::span<const Complex> actual, std::span<const Complex> expected) {
  constexpr std::size_t minElementCount = 16;
  if (actual.size() != expected.size() || actual.size() < minElementCount) return 0;
  const auto count = static_cast<double>(actual.size());
  const Complex mean = std::ranges::fold_left(expected, Complex(), std::plus()) / count;
  const auto nearCount = std::ranges::count_if(std::views::zip(actual, expected), [&](const auto& values) {
    const auto& [actualValue, expectedValue] = values;
    return 2 * computeAbs(actualValue - expectedValue) < computeAbs(expectedValue - mean);
  });
  return static_cast<double>(nearCount) / count;
}

std::optional<SpecificationResult> explainDifference(const RecordedRun& recorded, const Slice& slice, Index buffer,
                                                     const Tensor& actual, const Tensor& expected,
                                                     const TaskContext& task) {
  TensorDiff diff;
  for (const Extents& shape : listPlausibleShapes(recorded, slice, actual.getElementCount())) {
    diff =
        diffTensors(actual.makeView(actual.getType(), shape), expected.makeView(expected.getType(), shape), {}, task);
    if (diff.verdict != Verdict::mismatch) return std::nullopt;
    if (diff.findings[0].kind != PatternKind::unexplained) break;
  }
  const Pattern& pattern = diff.findings[0];
  const std::string& name = recorded.run.buffers[buffer].name;
  const ElementDifference& worst = diff.worstElements.at(0);
  std::string message = fmt::format("{}[{}] is {}, but the reference has {}.", name, fmt::join(worst.index, ","),
                                    worst.actualText, worst.expectedText);
  if (diff.actual.getRank() > 1)
    message = fmt::format("As a row-major {} matrix, {}", formatExtents(diff.actual.getShape()), message);
  if (pattern.kind != PatternKind::unexplained) message += " " + pattern.formatMessage();

  const capture::Run& run = recorded.run;
  if (run.exitStatus == 0 || run.signal != 0 || !run.stopReason.empty())
    return SpecificationResult{
        .summary =
            fmt::format("It has no specification, but resembles a host array. If that is its CPU reference: {} {}",
                        diff.summary, message)};
  return SpecificationResult{Verdict::mismatch,
                             "the CPU reference",
                             diff.summary,
                             {makeSliceFinding(recorded, slice, getName(pattern.kind), message)}};
}

}  // namespace blascope::program

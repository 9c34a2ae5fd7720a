#include "engine/frontend/program/specification/specification.h"

#include <ranges>

#include "engine/analysis/check/tolerance.h"
#include "engine/core/base/transform.h"
#include "engine/frontend/program/protocol.h"
#include "engine/math/compare/policy.h"

namespace blascope::program {
namespace {

std::vector<ElementIndex> listSampleElements(const View& view) {
  constexpr Index sampleCount = 24, multiplier = 2'654'435'761;
  const Shape& shape = view.shape;
  std::vector<ElementIndex> elements;
  for (Index sample = 0; sample < std::min(sampleCount, shape.getElementCount()); ++sample) {
    const Index index = (sample * multiplier + shape.getElementCount() - 1) % shape.getElementCount();
    const ElementIndex element{index / shape.rows / shape.cols, index % shape.rows, index / shape.rows % shape.cols};
    if (view.isStored(element.row, element.col)) elements.push_back(element);
  }
  return elements;
}

}  // namespace

BoundOperand makeOperand(const RecordedRun& recorded, Index buffer, const std::vector<Index>& extents, Order order) {
  return {{.name = recorded.run.buffers[buffer].name,
           .type = recorded.getType(buffer),
           .shape = transformToVector(extents, [](Index extent) { return std::to_string(extent); }),
           .order = extents.size() >= 2 ? std::optional(order) : std::nullopt},
          buffer};
}

BoundFormula::BoundFormula(const RecordedRun& recorded, const Slice& slice, const Specification& specification)
    : recorded_(recorded), slice_(slice), buffers_(transformToVector(specification.operands, &BoundOperand::buffer)) {
  Case source{.mean = specification.formula};
  for (const BoundOperand& bound : specification.operands) {
    Operand& operand = source.operands.emplace_back(bound.operand);
    // An intermediate has no initial values, so that a later assignment reads what an earlier one computed.
    if (bound.buffer >= 0 && !slice.getInput(recorded, bound.buffer).empty()) operand.fill = "0";
  }
  resolved_ = resolveData(source);
  loadInputs([&](Index buffer) {
    return recorded.loadBytes(slice.getInput(recorded, buffer), recorded.run.buffers[buffer].size);
  });
}

void BoundFormula::loadInputs(const InputLoader& loadInput) {
  inputs.clear();
  for (const auto& [operand, buffer] : std::views::zip(resolved_.operands, buffers_)) {
    const bool isNeeded = buffer >= 0 && operand.isReadBySpecification && operand.isInitialized;
    const Matrix& input = inputs.emplace_back(isNeeded ? loadInput(buffer) : operand.scalarBytes, operand.view);
    if (buffer < 0) continue;
    const bool isRead =
        anyNode(resolved_.specification, [&](const Formula& node) { return node.symbol + 1 == std::ssize(inputs); });
    // Where uploads and computations alternate in place, no snapshot has the whole input.
    const bool isIncomplete = !input.bytes || (!slice_.isReplayable && hasPoison(*input.bytes));
    if ((isRead && isIncomplete) || !operand.view.getExtent().isWithin({0, recorded_.run.buffers[buffer].size}))
      isComputable_ = false;
  }
}

Matrix BoundFormula::viewResult(const Assignment& assignment, ConstHostBufferPtr bytes, ElementType type) const {
  View view = resolved_.operands[assignment.target].view;
  view.origin = view.origin / getElementSize(view.type) * getElementSize(type);
  view.type = type;
  view.mirror = Mirror::none;
  return {std::move(bytes), view};
}

std::vector<Complex> BoundFormula::computeSamples(const Assignment& assignment, const TaskContext& task) const {
  const Expression expression(assignment.value, inputs, task);
  return transformToVector(listSampleElements(resolved_.operands[assignment.target].view),
                           [&](const ElementIndex& element) { return expression.evaluateElement(element, task); });
}

bool BoundFormula::agreesAtSamples(const Assignment& assignment, const Matrix& result, const TaskContext& task) const {
  return areClose(transformToVector(listSampleElements(result.view),
                                    [&](const ElementIndex& element) { return result.at(element); }),
                  computeSamples(assignment, task),
                  std::max({getArithmetic(true).truncates ? 0.05 : 1e-3, 2 * getTraits(result.view.type).roundoff,
                            4 * slice_.getFloat8Roundoff(recorded_)}));
}

Arithmetic BoundFormula::getArithmetic(bool hasUnroundedInputs) const {
  using Format = Arithmetic::InputFormat;
  Arithmetic arithmetic{.accumulatorType = ElementType::f64};
  const auto allowRounding = [&](std::string_view type) {
    const Format format = type == "bf16"   ? Format::bf16
                          : type == "f16"  ? Format::f16
                          : type == "TF32" ? Format::tf32
                                           : Format::asStored;
    arithmetic.inputFormat = std::max(arithmetic.inputFormat, format);
    arithmetic.truncates = arithmetic.truncates || format != Format::asStored;
  };
  for (const ResolvedOperand& operand : resolved_.operands) {
    if (getTraits(operand.view.type).component != ElementType::f64 && operand.memory == MemorySpace::device)
      arithmetic.accumulatorType = ElementType::f32;
    if (hasUnroundedInputs) allowRounding(getName(operand.view.type));
  }
  for (const Index step : slice_.steps) allowRounding(recorded_.steps[step].narrowestType);
  return arithmetic;
}

Comparison BoundFormula::compareResult(const Assignment& assignment, const Matrix& result, bool hasUnroundedInputs,
                                       const TaskContext& task) const {
  const ElementType storedType = resolved_.operands[assignment.target].view.type;
  const Index termCount = countSummedTerms(assignment.value, resolved_.getShapes()) + std::ssize(slice_.steps) + 8;
  Tolerance tolerance = isInteger(storedType)
                            ? Tolerance{}
                            : computeSumTolerance(getArithmetic(hasUnroundedInputs), storedType, termCount);
  if (const double error = 2 * slice_.getFloat8Roundoff(recorded_); hasUnroundedInputs && error > 0) {
    tolerance.factor += error, tolerance.bias += error, tolerance.termBias += error;
    tolerance.capFraction = 0.5;
  }
  addIntermediateRounding(resolved_, assignment.target, tolerance);
  return compareWithFormula(assignment.value, inputs, result, tolerance, task);
}

bool hasPoison(const HostBuffer& bytes) {
  return std::ranges::contains(std::span(bytes.as<std::uint32_t>(), bytes.size() / 4), poisonWord);
}

bool areClose(std::span<const Complex> actual, std::span<const Complex> expected, double fraction) {
  double sumOfSquares = 0;
  for (const Complex value : expected) sumOfSquares += std::norm(value);
  const double scale = std::sqrt(sumOfSquares / static_cast<double>(std::max<std::size_t>(1, expected.size())));
  return std::ranges::equal(actual, expected, [&](Complex a, Complex b) {
    return computeAbs(a - b) <= fraction * std::max(scale, computeAbs(b));
  });
}

}  // namespace blascope::program

#include "engine/analysis/diagnose/result_patterns.h"

#include "engine/analysis/diff/tensor_diff.h"
#include "engine/core/matrix/number.h"

namespace blascope {
namespace {

FindingKind toFindingKind(PatternKind kind) {
  int index = 0;
  while (getName(static_cast<FindingKind>(index)) != getName(kind)) ++index;
  return static_cast<FindingKind>(index);
}

/// Zero in both tensors agrees with a factor, and is evidence of nothing.
Matrix zeroElements(const Matrix& matrix, const std::function<bool(const ElementIndex&)>& isZeroed) {
  const View view = View::makeContiguous(matrix.view.type, matrix.getShape(), Order::row);
  const auto buffer = HostBuffer::allocate(view.getExtent().end);
  forEachElement(view.shape, [&](const ElementIndex& element) {
    storeElement(view.type, isZeroed(element) ? 0 : matrix.at(element), buffer->data() + view.getAddress(element));
  });
  return {buffer, view};
}

}  // namespace

std::optional<Finding> findResultPattern(const CheckResult& outcome, const Comparison& output,
                                         const ResultPatternOptions& options, const TaskContext& task) {
  const ResolvedOperand& operand = outcome.resolved->operands[output.operand];
  if (!output.result.bytes || operand.view.shape.getElementCount() < 2) return std::nullopt;
  const auto isZeroed = [&](const ElementIndex& element) {
    return !operand.view.isStored(element.row, element.col) || (options.isIgnored && options.isIgnored(element));
  };
  const auto toTensor = [&](const Matrix& matrix) {
    return Tensor::fromMatrix(
        options.isIgnored || !operand.view.isFullyStored() ? zeroElements(matrix, isZeroed) : matrix, operand.rank);
  };
  const TensorDiff diff =
      diffTensors(toTensor(output.result), toTensor(output.reference), {.extraRounding = options.extraRounding}, task);
  if (diff.verdict != Verdict::mismatch || diff.findings[0].kind == PatternKind::unexplained) return std::nullopt;
  return makeFinding(toFindingKind(diff.findings[0].kind), output.operand,
                     fmt::format("The error of {}{} has a pattern. {}", outcome.comparesObserved ? "the observed " : "",
                                 operand.name, diff.findings[0].formatMessage()));
}

}  // namespace blascope

#include "engine/analysis/check/budget.h"

#include <algorithm>

#include "engine/core/base/error.h"
#include "engine/core/base/text.h"
#include "engine/math/reference/magnitude.h"
#include "engine/math/reference/product_cache.h"

namespace blascope {
namespace {

double computeDoublePrecisionBytes(const Shape& shape, bool complex) {
  return static_cast<double>(shape.batch) * static_cast<double>(shape.rows) * static_cast<double>(shape.cols) *
         (complex ? 16 : 8);
}

double computeOperandBytes(const ResolvedOperand& operand, const DeviceInfo& device, bool needsModel) {
  const ElementType type = operand.view.type;
  const auto allocationBytes = static_cast<double>(operand.allocBytes);
  const auto elementCount = static_cast<double>(operand.view.shape.getElementCount());
  double bytes = operand.isInitialized ? allocationBytes : 0;
  if (operand.isReadBySpecification && !isFullyUploaded(operand))
    bytes += operand.isViewComplete() ? static_cast<double>(operand.requiredBytes)
                                      : elementCount * static_cast<double>(getElementSize(type));
  if (!operand.isAssigned && !operand.isScratch()) return bytes;
  const double doublePrecisionBytes = computeDoublePrecisionBytes(operand.view.shape, isComplex(type));
  bytes += allocationBytes + (operand.isAssigned ? doublePrecisionBytes + elementCount * sizeof(ElementStatus) : 0);
  if (needsModel) bytes += allocationBytes * 8 / static_cast<double>(getElementSize(getTraits(type).component));
  return bytes + (operand.isReadBySpecification && (needsModel || !device.isGpu)
                      ? doublePrecisionBytes
                      : 0);  // An in-place update needs a temporary.
}

/// The formula's nested products, solves and softmaxes are materialized in full while it is evaluated.
double computeIntermediateBytes(const ResolvedCase& resolved) {
  const std::vector<Shape> shapes = resolved.getShapes();
  double bytes = 0;
  for (int index = 0; index < std::ssize(resolved.statements); ++index)
    if (const int target = resolved.statements[index].target; findLastStatement(resolved.statements, target) != index)
      bytes += computeDoublePrecisionBytes(shapes[target], isComplex(resolved.operands[target].view.type));
  for (const Assignment& assignment : resolved.statements)
    forEachNode(assignment.value, [&](const Formula& node) {
      const auto isMatrixProduct = [&](const Formula& formula) {
        return formula.op == Formula::Op::product && !computeShape(formula.args[0], shapes, {}).isScalar() &&
               !computeShape(formula.args[1], shapes, {}).isScalar();
      };
      const bool isSolve = node.isSolve();
      if (isSolve) bytes += computeDoublePrecisionBytes(computeShape(node, shapes, {}), true);
      const bool isWhole = node.dependsOnIndices() && node.op != Formula::Op::transpose && node.op != Formula::Op::diag;
      if (isWhole && !isSolve && node.op != Formula::Op::identity)  // softmax also keeps its weights.
        bytes += (node.op == Formula::Op::softmax ? 2 : 1) *
                 computeDoublePrecisionBytes(computeShape(node, shapes, {}), false);
      for (const Formula& arg : node.args)
        if (anyNode(arg, isMatrixProduct) && (isWhole || isMatrixProduct(node)))
          bytes += computeDoublePrecisionBytes(computeShape(arg, shapes, {}), true);
    });
  return bytes;
}

}  // namespace

double estimateWorkload(const ResolvedCase& resolved) {
  double multiplyAddCount = 0;
  const std::vector<Shape> shapes = resolved.getShapes();
  for (const Assignment& assignment : resolved.statements)
    multiplyAddCount += static_cast<double>(resolved.operands[assignment.target].view.shape.getElementCount()) *
                        static_cast<double>(1 + countSummedTerms(assignment.value, shapes));
  return multiplyAddCount;
}

double estimateHostBytes(const ResolvedCase& resolved, const DeviceInfo& device, bool needsModel) {
  double bytes = computeIntermediateBytes(resolved);
  for (const ResolvedOperand& operand : resolved.operands) bytes += computeOperandBytes(operand, device, needsModel);
  for (const Assignment& assignment : resolved.statements)  // The CPU model's ProductCache.
    if (const View& view = resolved.operands[assignment.target].view;
        !device.isGpu && countSummedTerms(assignment.value, resolved.getShapes()) >= ProductCache::minTermCount)
      bytes += computeDoublePrecisionBytes(view.shape, isComplex(view.type));
  return bytes;
}

void requireMemory(const ResolvedCase& resolved, const DeviceInfo& device, bool needsModel) {
  constexpr double minAvailableBytes = 16 << 20;
  const double requiredBytes = estimateHostBytes(resolved, device, needsModel);
  if (requiredBytes < minAvailableBytes) return;
  const ResolvedOperand& largestOperand =
      *std::ranges::max_element(resolved.operands, [&](const ResolvedOperand& a, const ResolvedOperand& b) {
        return computeOperandBytes(a, device, needsModel) < computeOperandBytes(b, device, needsModel);
      });
  if (const auto availableBytes = static_cast<double>(getUsableMemory()); requiredBytes > availableBytes) {
    throw InputError("{}operand {}, of {}, is too large: the check needs {} of memory, and this machine has {} free",
                     resolved.source.lines.formatPrefix("operand " + largestOperand.name), largestOperand.name,
                     formatShape(largestOperand.view.shape), formatByteSize(requiredBytes),
                     formatByteSize(availableBytes));
  }
  double deviceBytes = 0;
  for (const ResolvedOperand& operand : resolved.operands)
    deviceBytes += operand.memory == MemorySpace::device ? static_cast<double>(operand.allocBytes) : 0;
  if (device.isGpu && deviceBytes > static_cast<double>(device.memoryBytes))
    throw DeviceError("the operands need {}, and {} has {}", formatByteSize(deviceBytes), device.name,
                      formatByteSize(static_cast<double>(device.memoryBytes)));
}

}  // namespace blascope

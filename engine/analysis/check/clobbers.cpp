#include "engine/analysis/check/clobbers.h"

#include <cstring>

namespace blascope {
namespace {

Index countWrittenPadding(const ResolvedOperand& operand, bool isBanded, const ByteSet& written) {
  View matrix = getStoredView(operand);
  if (!isBanded && matrix.packing == Packing::none) matrix.stored = {};
  if (written.empty() || !matrix.hasDisjointStrides()) return 0;
  return ceilDiv(written.countBytes({0, operand.allocBytes}) - written.computeCoverage(matrix).insideBytes,
                 getElementSize(matrix.type));
}

}  // namespace

View getStoredView(const ResolvedOperand& operand) {
  View view = operand.view;
  view.mirror = Mirror::none;
  return view;
}

void findClobbers(CheckResult& outcome, const std::vector<ConstHostBufferPtr>& resultBuffers, const TaskContext& task) {
  const ResolvedCase& resolved = *outcome.resolved;
  for (int i = 0; i < std::ssize(resolved.operands); ++i) {
    const ResolvedOperand& operand = resolved.operands[i];
    if (operand.isScratch() || !operand.pointers.empty()) continue;
    if (const Index paddingCount =
            countWrittenPadding(operand, !resolved.source.operands[i].band.empty(), outcome.trace->buffers[i].written);
        paddingCount > 0)
      outcome.paddingWritten[i] = paddingCount;

    const ConstHostBufferPtr& initialBytes = outcome.initialBuffers[i];
    if (operand.isAssigned || !initialBytes || !resultBuffers[i] ||
        std::memcmp(initialBytes->data(), resultBuffers[i]->data(), initialBytes->size()) == 0)
      continue;
    Comparison comparison{.operand = i,
                          .isAssigned = false,
                          .reference = {initialBytes, getStoredView(operand)},
                          .result = {resultBuffers[i], getStoredView(operand)}};
    comparison.range = computeValueRange(comparison.reference, task);
    compareElements(comparison, {}, task);
    if (!comparison.isMatch) outcome.outputs.push_back(std::move(comparison));
  }
}

}  // namespace blascope

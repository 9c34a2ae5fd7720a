#include "engine/analysis/diagnose/fault_certainty.h"

#include <algorithm>

#include "engine/analysis/check/kernel_check_result.h"
#include "engine/model/case/assumptions.h"

namespace blascope {
namespace {

bool hasAssumedExtent(const ResolvedCase& resolved, int operandIndex) {
  if (operandIndex < 0) return false;
  return std::ranges::any_of(
      std::array{LayoutKey::shape, LayoutKey::ld, LayoutKey::inc, LayoutKey::offset, LayoutKey::batchStride},
      [&](LayoutKey key) { return isAssumed(resolved.source, resolved.source.operands[operandIndex], key); });
}

/// An out-of-bounds access is certain only where the size of the allocation is known.
bool hasAssumedAllocation(const ResolvedCase& resolved, int operandIndex) {
  return hasAssumedExtent(resolved, operandIndex) && resolved.source.operands[operandIndex].allocBytes.empty();
}

bool hasCertainHazard(const CheckResult& outcome) {
  const ResolvedCase& resolved = *outcome.resolved;
  const auto isCertain = [&](const Hazard& hazard) {
    if (hazard.fault) return true;
    const ResolvedOperand& operand = resolved.operands[hazard.access.buffer];
    // A launch's hazard locates one access, and a call's spans all of them.
    if (hazard.kind == Hazard::Kind::outOfBounds)
      return hazard.bytes.begin < (hazard.threads ? operand.allocBytes : 0) ||
             !hasAssumedAllocation(resolved, hazard.access.buffer);
    const bool isPadding = hazard.threads ? hazard.readsUninitialized() && operand.isInitialized &&
                                                hazard.bytes.begin < operand.uploadBytes
                                          : hazard.kind == Hazard::Kind::padding;
    return !isPadding || !hasAssumedExtent(resolved, hazard.access.buffer);
  };
  return std::ranges::any_of(outcome.trace->hazards, isCertain) || (outcome.kernel && outcome.kernel->isUndefined());
}

/// True if the access is a submatrix, a vector or a range of batch entries of the operand.
bool isBlockOfOperand(const Access& access, const ResolvedOperand& operand) {
  const View& view = access.view;
  const View stored = operand.view.isRowMajorLike() ? operand.view.getTransposed() : operand.view;
  if (view.shape.batch > 1 && stored.shape.batch > 1 && view.batchStride != stored.batchStride && view.batchStride != 0)
    return false;
  if (view.shape.cols == 1 || operand.rank < 2) return true;
  const Index elementOffset = (view.origin - stored.origin) / getElementSize(stored.type);
  const Index entryOffset = stored.batchStride > 0 ? elementOffset % stored.batchStride : elementOffset;
  return stored.colStride > 0 && view.colStride == stored.colStride &&
         entryOffset % stored.colStride + view.shape.rows <= stored.shape.rows;
}

/// False for type punning, a view that wraps across the operand's lines, and a loop that repeats its writes.
bool callsAccessOnlyBlocks(const CheckResult& outcome) {
  const ResolvedCase& resolved = *outcome.resolved;
  for (const std::vector<Effect>& effects : outcome.trace->effects)
    for (const Effect& effect : effects)
      for (const Access& access : effect.accesses) {
        if (access.literal || !(access.reads || access.writes)) continue;
        const ResolvedOperand& operand = resolved.operands[access.buffer];
        if (access.view.type != operand.view.type) return false;
        if (!hasAssumedExtent(resolved, access.buffer) && !isBlockOfOperand(access, operand)) return false;
      }
  const bool hasLoop = resolved.program.countCalls() > std::ssize(resolved.program.sites);
  return !hasLoop ||
         std::ranges::all_of(outcome.trace->buffers, [](const BufferUsage& use) { return use.rewrittenBytes == 0; });
}

/// An ignored input, an output with no values, and a result that is not copied back are faults of any
/// formula.
bool hasCertainDataFlowFault(const CheckResult& outcome) {
  const ResolvedCase& resolved = *outcome.resolved;
  for (int index = 0; index < std::ssize(resolved.operands); ++index) {
    const ResolvedOperand& operand = resolved.operands[index];
    const BufferUsage& use = outcome.trace->buffers[index];
    if (!outcome.kernel && operand.isReadBySpecification && !operand.isAssigned && operand.rank > 0 && use.read.empty())
      return true;
    if (!operand.isAssigned) continue;
    if (use.written.empty() || use.written.countBytes({operand.downloadBytes, operand.allocBytes}) > 0) return true;
    if (use.initialized.computeCoverage(operand.view).outsideBytes > 0 && !hasAssumedExtent(resolved, index) &&
        !isAssumed(resolved.source, assumedOtherCalls))
      return true;
  }
  return false;
}

}  // namespace

bool mayFollowFromAssumptions(const CheckResult& outcome) {
  const ResolvedCase& resolved = *outcome.resolved;
  bool allowsAnyFormula = isFormulaOpen(resolved.source);
  for (int index = 0; outcome.kernel && index < std::ssize(resolved.operands); ++index)
    allowsAnyFormula = allowsAnyFormula || hasAssumedExtent(resolved, index);
  if (!allowsAnyFormula || outcome.status != Status::success || !outcome.fault.empty() ||
      !resolved.program.overflows.empty() || outcome.comparesObserved)
    return false;
  return !hasCertainHazard(outcome) && !hasCertainDataFlowFault(outcome) && callsAccessOnlyBlocks(outcome);
}

}  // namespace blascope

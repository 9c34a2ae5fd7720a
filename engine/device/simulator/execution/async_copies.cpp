#include "engine/device/simulator/execution/instructions.h"

// A cp.async stores at once. Until its thread waits for it, any other access to those bytes is a fault, and
// the wait counts as the write that other threads must synchronize with.
namespace blascope::simulator {
namespace {

void markPendingBytes(BlockState& block, const MemoryAccess& access, bool isPending) {
  for (const int lane : Lanes{access.lanes})
    block.pendingCopyBytes.assignRange(access.region.storageOffset + static_cast<Index>(access.offsets[lane]),
                                       access.getByteCount(), isPending);
  block.pendingCopyCount += (isPending ? 1 : -1) * std::popcount(access.lanes);
}

}  // namespace

void beginCopy(BlockState& block, Warp& warp, const MemoryAccess& access) {
  constexpr std::size_t maxPendingCopyCount = 1 << 16;
  if (warp.pendingCopies.size() == maxPendingCopyCount)
    throw UnsupportedError(fmt::format("a warp with over {} pending cp.async", maxPendingCopyCount),
                           block.program.locations[access.instruction.location]);
  warp.pendingCopies.push_back({access.offsets, &access.instruction, &access.region, access.lanes});
  markPendingBytes(block, access, true);
}

void checkPendingCopies(BlockState& block, const Warp& warp, const MemoryAccess& access) {
  for (const int lane : Lanes{access.lanes}) {
    const Word index = access.region.storageOffset + access.offsets[lane];
    if ((block.pendingCopyBytes.getWords()[index / 64] & getByteBits(index, access.getByteCount())) == 0) continue;
    block.result.faults.add({.kind = FaultKind::unawaitedCopy,
                             .site = block.getSite(warp, lane, access.kind),
                             .region = &access.region,
                             .offset = static_cast<Index>(access.offsets[lane]),
                             .byteCount = access.getByteCount()});
  }
}

void executeCommit(Warp& warp) {
  for (PendingCopy& copy : warp.pendingCopies)
    for (const int lane : Lanes{copy.lanes & warp.active}) ++copy.laterCommitCounts[lane];
}

void executeAwait(BlockState& block, Warp& warp, const Instruction& instruction) {
  for (PendingCopy& copy : warp.pendingCopies) {
    const LaneMask lanes = copy.lanes & warp.active &
                           findLanes([&](Word lane) { return copy.laterCommitCounts[lane] > instruction.operand; });
    const MemoryAccess access{*copy.instruction, *copy.region, AccessKind::store, warp.index, lanes, copy.offsets};
    markPendingBytes(block, access, false);
    for (Checker* checker : block.checkers) checker->onCopyComplete(access);
    copy.lanes &= ~lanes;
  }
  std::erase_if(warp.pendingCopies, [](const PendingCopy& copy) { return copy.lanes == 0; });
}

}  // namespace blascope::simulator

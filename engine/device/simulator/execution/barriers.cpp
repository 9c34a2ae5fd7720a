#include <algorithm>

#include "engine/device/simulator/execution/instructions.h"

namespace blascope::simulator {
namespace {

/// Reports the threads that wait at another barrier than `pc`, or that jumped over it and then exited.
void checkBarrierDivergence(BlockState& block, const CompactSite& waiter, int pc) {
  for (const Warp& warp : block.warps) {
    const auto report = [&](LaneMask lanes, int otherPc) {
      block.result.faults.add({.kind = FaultKind::divergentBarrier,
                               .site = waiter,
                               .otherSite = CompactSite{block.ordinal, warp.getThread(getFirstLane(lanes)),
                                                        block.program.code[otherPc].location},
                               .count = std::popcount(lanes)});
    };
    if (const LaneMask elsewhere = warp.atBarrier & findLanes([&](Word lane) { return warp.pcs[lane] != pc; }))
      report(elsewhere, warp.pcs[getFirstLane(elsewhere)]);
    for (LaneMask exited = ~warp.live; const BarrierBypass& bypass : warp.bypasses) {
      if ((bypass.lanes & exited) == 0 || pc < bypass.pc || pc >= block.program.code[bypass.pc].operand) continue;
      report(bypass.lanes & exited, bypass.pc);
      exited &= ~bypass.lanes;
    }
  }
}

void countPredicates(BlockState& block, const Instruction& barrier, int pc) {
  Word count = 0;
  for (Warp& warp : block.warps) {
    const LaneMask lanes = warp.atBarrier & findLanes([&](Word lane) { return warp.pcs[lane] == pc; });
    block.requireDefined(warp, barrier.inputs[0], lanes);
    count += std::popcount(lanes & findTrueLanes(warp.values[barrier.inputs[0]]));
  }
  for (Warp& warp : block.warps)
    for (const int lane : Lanes{warp.atBarrier})
      for (const Register output : block.program.code[warp.pcs[lane]].getOutputs()) {
        warp.values[output][lane] = count;
        block.propagate(warp, lane, output, {});
      }
}

}  // namespace

void recordBarrierBypass(Warp& warp, LaneMask lanes) {
  if (const auto found = std::ranges::find(warp.bypasses, warp.pc, &BarrierBypass::pc); found != warp.bypasses.end())
    found->lanes |= lanes;
  else
    warp.bypasses.push_back({warp.pc, lanes});
}

void releaseBarrier(BlockState& block) {
  const Warp& first = *std::ranges::find_if(block.warps, &Warp::atBarrier);
  const int lane = getFirstLane(first.atBarrier), pc = first.pcs[lane];
  checkBarrierDivergence(block, block.getSite(first, lane), pc);
  if (const Instruction& barrier = block.program.code[pc]; barrier.outputCount > 0) countPredicates(block, barrier, pc);
  for (Warp& warp : block.warps) {
    for (const int waitingLane : Lanes{std::exchange(warp.atBarrier, 0)}) ++warp.pcs[waitingLane];
    warp.bypasses.clear();
  }
  for (Checker* checker : block.checkers) checker->onBarrier();
}

}  // namespace blascope::simulator

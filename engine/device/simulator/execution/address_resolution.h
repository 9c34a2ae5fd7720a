#pragma once

#include "engine/device/simulator/execution/block_state.h"

namespace blascope::simulator {

/// Why an access is invalid, if it is. `region` is the nearest one, or null.
std::optional<FaultRecord> findAddressFault(const CompactSite& site, const Region* region, Address address,
                                            int byteCount);

/// Calls `visit(access)` for each region that the instruction's lanes access. It reports each lane whose
/// address is invalid or undefined, and returns those lanes, whose accesses are suppressed.
template <class Visit>
LaneMask visitRegions(BlockState& block, Warp& warp, const Instruction& instruction, AccessKind kind,
                      const Visit& visit) {
  const LaneValues& bases = warp.values[instruction.inputs[0]];
  const int byteCount = instruction.getAccessBytes();
  LaneMask remaining = warp.active & instruction.laneFilter, suppressed = 0;
  if ((warp.undefined[instruction.inputs[0]] & remaining) != 0)
    suppressed = block.requireDefined(warp, instruction.inputs[0], remaining, kind);
  remaining &= ~suppressed;
  for (bool isFirst = true; remaining != 0;) {
    const int first = getFirstLane(remaining);
    const Address address = bases[first] + instruction.offset;
    const Region*& region = block.lastRegions[warp.pc];
    const auto isValid = [&] {
      return region != nullptr && (address & (byteCount - 1)) == 0 && region->description.size >= byteCount &&
             address - region->address <= static_cast<Word>(region->description.size - byteCount);
    };
    if (!isValid()) {
      region = block.findRegion(address);
      if (const auto fault = findAddressFault(block.getSite(warp, first, kind), region, address, byteCount)) {
        block.result.faults.add(*fault);
        region = nullptr;
        suppressed |= getLaneBit(first);
        remaining &= ~getLaneBit(first);
        continue;
      }
    }
    LaneValues offsets;
    const Word displacement = instruction.offset - region->address, maxOffset = region->description.size - byteCount;
    const Word alignmentMask = byteCount - 1;
    const LaneMask lanes = remaining & findLanes([=, from = bases.data(), to = offsets.data()](Word lane) {
                             const Word offset = to[lane] = from[lane] + displacement;
                             // The top bit is set if the offset is negative, too large or misaligned.
                             return ~(offset | (maxOffset - offset) | (0 - (offset & alignmentMask))) >> 63;
                           });
    visit(MemoryAccess{instruction, *region, kind, warp.index, lanes, offsets, std::exchange(isFirst, false)});
    remaining &= ~lanes;
  }
  return suppressed;
}

}  // namespace blascope::simulator

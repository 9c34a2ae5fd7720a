#include "engine/device/simulator/execution/address_resolution.h"

namespace blascope::simulator {

std::optional<FaultRecord> findAddressFault(const CompactSite& site, const Region* region, Address address,
                                            int byteCount) {
  FaultRecord fault{
      .kind = FaultKind::invalidAddress, .site = site, .offset = static_cast<Index>(address), .byteCount = byteCount};
  if (address < sharedBase / 2) fault.kind = FaultKind::nullPointer;
  if (region == nullptr || fault.kind == FaultKind::nullPointer) return fault;
  fault.region = region;
  fault.offset = static_cast<Index>(address - region->address);
  fault.maxDistance = std::max({-fault.offset, fault.offset + byteCount - region->description.size, Index{0}});
  if (region->kind != Allocation::Kind::device)
    fault.kind = region->kind == Allocation::Kind::host ? FaultKind::hostMemory : FaultKind::freedMemory;
  else if (fault.maxDistance > 0)
    fault.kind = FaultKind::outOfBounds;
  else if (address % byteCount != 0)
    fault.kind = FaultKind::misaligned;
  else if (site.access != AccessKind::load && region->description.space == AddressSpace::constant)
    fault.kind = FaultKind::constantWrite;
  else
    return std::nullopt;
  return fault;
}

}  // namespace blascope::simulator

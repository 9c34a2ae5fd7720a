#include "app/preload/allocation_tracker.h"

#include <algorithm>

namespace blascope::capture {

void AllocationTracker::recordAllocation(Index base, Index size) {
  const std::lock_guard lock(mutex_);
  // A device reset frees allocations without a callback.
  auto first = allocations_.lower_bound(base);
  if (first != allocations_.begin() && std::prev(first)->first + std::prev(first)->second.size > base) --first;
  allocations_.erase(first, allocations_.lower_bound(base + size));
  allocations_[base] = {size, untrackedWriteCount_};
}

void AllocationTracker::recordFree(Index base) {
  const std::lock_guard lock(mutex_);
  allocations_.erase(base);
}

void AllocationTracker::recordWrite(const Copy& copy) {
  constexpr std::size_t maxCopyCount = 16;
  const std::lock_guard lock(mutex_);
  auto found = allocations_.upper_bound(copy.address);
  if (found == allocations_.begin() || copy.width <= 0) return;
  auto& [base, allocation] = *--found;
  std::vector<Copy>& copies = allocation.copies;
  const auto coversCopy = [&](const Copy& previous) {
    return previous == copy ||
           (previous.height == 1 && previous.address <= copy.address &&
            copy.address + (copy.height - 1) * copy.pitch + copy.width <= previous.address + previous.width);
  };
  if (copy.address >= base + allocation.size || std::ranges::any_of(copies, coversCopy)) return;
  if (copies.size() < maxCopyCount)
    copies.push_back(copy);
  else
    allocation.initialUntrackedCount = -1;
}

void AllocationTracker::describeRegion(Region& region) {
  const std::lock_guard lock(mutex_);
  const auto found = allocations_.find(region.base);
  if (region.space != Region::Space::device || found == allocations_.end() ||
      found->second.size != region.allocatedBytes)
    return;
  const Allocation& allocation = found->second;
  region.writeTracking = allocation.initialUntrackedCount == untrackedWriteCount_ ? Region::WriteTracking::complete
                                                                                  : Region::WriteTracking::incomplete;
  for (const Copy& copy : allocation.copies)
    if (copy.address < region.address + region.size &&
        copy.address + (copy.height - 1) * copy.pitch + copy.width > region.address)
      region.copies.push_back(copy);
}

}  // namespace blascope::capture

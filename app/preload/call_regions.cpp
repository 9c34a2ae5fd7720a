#include "app/preload/call_regions.h"

#include <algorithm>
#include <numeric>

#include "app/preload/driver.h"

namespace blascope::capture {

CallRegions::CallRegions(std::vector<ArraySpan> arrays, CallStart& call)
    : arrays_(std::move(arrays)),
      call_(call),
      hasUnreadPointerArrays_(std::ranges::contains(arrays_, ArraySpan::Kind::pointerArray, &ArraySpan::kind)) {
  call.regions.reserve(arrays_.size());
  uses_.reserve(arrays_.size());
  for (ArraySpan array : arrays_) {
    if (array.kind == ArraySpan::Kind::pointerArray)
      array = {array.kind, array.argument, sizeof(Index), sizeof(Index), std::max<Index>(array.batchCount, 0)};
    ArgumentValue& argument = call.arguments[array.argument];
    argument.region = addRegion(argument.value, array);
  }
}

Index CallRegions::addRegion(Index address, const ArraySpan& array) {
  if (address == 0) return -1;
  Index first = 0, last = array.batchCount > 0 ? array.length : 0;  // In elements.
  if (last > 0) {
    const Index batchSpan = multiplySaturating(array.batchCount - 1, std::abs(array.batchStride));
    array.batchStride < 0 ? first -= batchSpan : last += batchSpan;
  }
  Region region = queryRegion(address);
  if (region.space != Region::Space::none) {
    Index begin = address + first * array.elementSize, end = address + last * array.elementSize;
    if (region.allocatedBytes > 0) {
      begin = std::max(begin - (begin % array.alignment + array.alignment) % array.alignment, region.base);
      end = std::min(end, region.base + region.allocatedBytes);
    }
    region.address = begin;
    region.size = end - begin;
  }
  if (array.isWritten) outputs_.push_back({Copy::Origin::cublas, region.address, region.size});
  call_.regions.push_back(std::move(region));
  uses_.push_back(array);
  return std::ssize(uses_) - 1;
}

void CallRegions::addBatchEntries(Index region, std::span<const Index> pointers) {
  ArraySpan entry = *std::ranges::find(arrays_, uses_[region].argument, &ArraySpan::argument);
  entry.kind = ArraySpan::Kind::array;
  entry.batchCount = 1;
  for (const Index pointer : pointers)
    call_.arguments[entry.argument].batchAddresses.push_back({pointer, addRegion(pointer, entry)});
  if (entry.isWritten) hasUnreadPointerArrays_ = false;
}

void CallRegions::mergeRegions() {
  constexpr Index maxMergeGap = 64 << 10, maxElementSize = 16;
  std::vector<Region>& regions = call_.regions;
  std::vector<Index> byAddress(regions.size()), mergeTargets(regions.size());
  std::iota(byAddress.begin(), byAddress.end(), 0);
  std::iota(mergeTargets.begin(), mergeTargets.end(), 0);
  std::ranges::sort(byAddress, {}, [&](Index i) { return std::pair(regions[i].address, i); });
  Index current = -1;
  bool hasMerged = false;
  for (const Index i : byAddress) {
    const Region& next = regions[i];
    if (uses_[i].kind != ArraySpan::Kind::array || next.size == 0) continue;
    if (current >= 0 && regions[current].base == next.base && regions[current].space == next.space) {
      Region& region = regions[current];
      const Index end = region.address + region.size;
      if (next.address < end + (uses_[i].argument == uses_[current].argument && next.base != 0 ? maxMergeGap : 0)) {
        if (uses_[i].argument != uses_[current].argument && region.base != 0)
          region.address = std::max(region.base, region.address - region.address % maxElementSize);
        region.size = std::max(end, next.address + next.size) - region.address;
        uses_[current].isWritten = uses_[current].isWritten || uses_[i].isWritten;
        mergeTargets[i] = current;
        hasMerged = true;
        continue;
      }
    }
    current = i;
  }
  if (!hasMerged) return;

  std::vector<Index> newIndices(regions.size());
  Index count = 0;
  for (Index i = 0; i < std::ssize(mergeTargets); ++i) {
    if (mergeTargets[i] != i) continue;
    if (count != i) regions[count] = std::move(regions[i]), uses_[count] = uses_[i];
    newIndices[i] = count++;
  }
  regions.resize(count);
  uses_.resize(count);
  const auto remapIndex = [&](Index& region) { region = region < 0 ? -1 : newIndices[mergeTargets[region]]; };
  for (ArgumentValue& argument : call_.arguments) {
    remapIndex(argument.region);
    for (Address& entry : argument.batchAddresses) remapIndex(entry.region);
  }
}

}  // namespace blascope::capture

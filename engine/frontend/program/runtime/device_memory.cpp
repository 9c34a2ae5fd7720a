#include "engine/frontend/program/runtime/device_memory.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace blascope::program {
namespace {

constexpr std::uint64_t allInitialized = ~std::uint64_t{0};
/// An index that is off by less than half of the gap between allocations is attributed to the right one.
constexpr Address wideGap = Address{1} << 30, narrowGap = Address{1} << 20;
constexpr std::size_t wideGapCount = 8192;

void fillWithPoison(std::span<std::byte> bytes) {
  std::fill_n(reinterpret_cast<std::uint32_t*>(bytes.data()), bytes.size() / 4, poisonWord);
  for (std::size_t offset = bytes.size() / 4 * 4; offset < bytes.size(); ++offset)
    bytes[offset] = getPoisonByte(offset);
}

/// For up to 64 bytes. Bytes past their end count as initialized.
std::uint64_t computeInitializedBits(std::span<const std::byte> bytes) {
  std::uint64_t bits = allInitialized;
  for (std::size_t offset = 0; offset + 4 <= bytes.size(); offset += 4) {
    std::uint32_t word = 0;
    std::memcpy(&word, &bytes[offset], sizeof word);
    if (word == poisonWord) bits &= ~(std::uint64_t{0xf} << offset);
  }
  return bits;
}

}  // namespace

bool Allocation::isFullyInitialized() {
  while (completeWordCount < initializedMask.size() && initializedMask[completeWordCount] == allInitialized)
    ++completeWordCount;
  return completeWordCount == initializedMask.size();
}

std::optional<Index> Allocation::findUninitializedByte(const Footprint& footprint) {
  std::optional<Index> first;
  if (isFullyInitialized()) return first;
  footprint.forEachRange([&](Range range) {
    range = range.intersect({0, size});
    for (Index offset = range.begin; offset < range.end && !first; offset = offset / 64 * 64 + 64)
      if (const std::uint64_t bits = ~initializedMask[offset / 64] >> offset % 64;
          bits != 0 && offset + std::countr_zero(bits) < range.end)
        first = offset + std::countr_zero(bits);
  });
  return first;
}

void Allocation::scanForPoison(Range range) {
  range = range.intersect({0, size});
  completeWordCount = std::min<std::size_t>(completeWordCount, range.begin / 64);
  for (Index word = range.begin / 64; word < ceilDiv(range.end, 64); ++word)
    initializedMask[word] =
        computeInitializedBits(getBytes().subspan(word * 64, std::min<Index>(64, size - word * 64)));
}

std::shared_ptr<HostBuffer> allocateSharedBuffer(Index size) {
  constexpr Index minSharedBytes = Index{256} << 10;  // HostBuffer takes smaller ones from the heap.
  return HostBuffer::allocate(std::max(size, minSharedBytes), HostBuffer::Sharing::sharedWithWorker);
}

Allocation& DeviceMemory::allocate(Space space, Index size, Address symbolAddress) {
  Allocation allocation{getAllocationCount(), space, symbolAddress, size};
  if (space != Space::symbol) {
    Address& next = allocation.isMapped() ? nextMappedAddress_ : nextDeviceAddress_;
    allocation.address = next + (allocations_.size() < wideGapCount ? wideGap : narrowGap);
    next = allocation.address + roundUp(size, narrowGap);
    if (next >= (allocation.isMapped() ? mappedEnd : mappedBase)) throw std::bad_alloc();
  }
  allocation.bytes = allocation.isMapped() ? allocateSharedBuffer(size) : HostBuffer::allocate(size);
  fillWithPoison(allocation.getBytes());
  allocation.initializedMask.resize(ceilDiv(size, 64));
  allocation.scanForPoison({size - 1, size});
  Allocation& added = allocations_.emplace_back(std::move(allocation));
  liveBytes_ += size;
  if (added.isMapped()) mappedAllocations_.push_back(&added);
  return *(liveAllocations_[added.index] = addresses_[added.address] = &added);
}

void DeviceMemory::release(Allocation& allocation) {
  liveBytes_ -= allocation.size;
  liveAllocations_.erase(allocation.index);
  std::erase(mappedAllocations_, &allocation);
  allocation.bytes = nullptr;
  allocation.initializedMask = std::vector<std::uint64_t>();
  allocation.completeWordCount = 0;
}

Allocation* DeviceMemory::findNearest(Address address) {
  const auto next = addresses_.upper_bound(address);
  Allocation* nearest = nullptr;
  Address minDistance = wideGap / 2;
  if (next != addresses_.begin()) {
    Allocation* previous = std::prev(next)->second;
    const Address distance = address - std::min(address, previous->address + previous->size);
    if (distance < minDistance) nearest = previous, minDistance = distance;
  }
  return next != addresses_.end() && next->first - address < minDistance ? next->second : nearest;
}

Allocation* DeviceMemory::findContaining(Address address) {
  Allocation* nearest = findNearest(address);
  return nearest != nullptr && nearest->bytes && address - nearest->address < static_cast<Address>(nearest->size)
             ? nearest
             : nullptr;
}

}  // namespace blascope::program

#include "app/runtime/host_arrays.h"

#include <algorithm>
#include <map>
#include <memory_resource>
#include <mutex>
#include <ranges>

#include "app/runtime/client.h"
#include "app/runtime/libc_allocator.h"

namespace blascope::runtime {
namespace {

using program::Address;
using program::HostArray;

/// The table cannot use malloc, which updates it.
class LibcResource final : public std::pmr::memory_resource {
  void* do_allocate(std::size_t size, std::size_t) override { return __libc_malloc(size); }
  void do_deallocate(void* pointer, std::size_t, std::size_t) override { __libc_free(pointer); }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

struct HeapTable {
  LibcResource resource;
  std::mutex mutex;
  std::pmr::map<Address, HostArray> arrays{&resource};
};

/// Never destroyed, since free is called until the process ends.
HeapTable& getHeapTable() {
  static auto* const table = new (__libc_malloc(sizeof(HeapTable))) HeapTable;
  return *table;
}

/// Deeper recursion leaves its arrays unknown.
struct StackTable {
  std::array<HostArray, 256> arrays;
  std::size_t count = 0;

  std::span<HostArray> getArrays() { return std::span(arrays).first(count); }
  void removeIf(auto predicate) { count -= std::ranges::remove_if(getArrays(), predicate).size(); }
};
[[gnu::tls_model("initial-exec")]] thread_local constinit StackTable stackTable;

bool containsAddress(const HostArray& array, Address address) { return address - array.address < array.size; }

std::span<const program::Watch> getWatches() {
  const program::ControlBlock& control = getControlBlock();
  return std::span(control.watches).first(control.watchCount);
}

bool isPossibleReference(const HostArray& array) {
  return std::ranges::any_of(getWatches(), [&](const program::Watch& watch) {
    return program::isReferenceSize(array.size, watch.arraySize) && !containsAddress(array, watch.begin);
  });
}

/// True if `array` is no reference, but may hold a watched result in another layout or precision.
bool isPossibleIntermediate(const HostArray& array) {
  constexpr Address maxSizeRatio = 64;
  return !isPossibleReference(array) && std::ranges::any_of(getWatches(), [&](const program::Watch& watch) {
    const auto resultSize = static_cast<Address>(watch.arraySize);
    return 2 * array.size >= resultSize && array.size <= maxSizeRatio * resultSize &&
           !containsAddress(array, watch.begin);
  });
}

}  // namespace

void addArray(const HostArray& array, Storage storage) {
  if (storage == Storage::heap) {
    const std::scoped_lock lock(getHeapTable().mutex);
    getHeapTable().arrays[array.address] = array;
    return;
  }
  // longjmp leaves entries behind.
  stackTable.removeIf([&](const HostArray& other) {
    return containsAddress(other, array.address) || containsAddress(array, other.address);
  });
  if (stackTable.count < stackTable.arrays.size()) stackTable.arrays[stackTable.count++] = array;
}

void removeArray(Address address, Storage storage) {
  if (storage == Storage::stack)
    return stackTable.removeIf([&](const HostArray& array) { return array.address == address; });
  const std::scoped_lock lock(getHeapTable().mutex);
  getHeapTable().arrays.erase(address);
}

void removeDeeperArrays(Address stackPointer) {
  stackTable.removeIf([&](const HostArray& array) { return array.address < stackPointer; });
}

HostArray findArray(Address address) {
  for (const HostArray& array : stackTable.getArrays())
    if (containsAddress(array, address)) return array;
  HeapTable& heap = getHeapTable();
  const std::scoped_lock lock(heap.mutex);
  const auto next = heap.arrays.upper_bound(address);
  if (next == heap.arrays.begin()) return {};
  const HostArray& array = std::prev(next)->second;
  return containsAddress(array, address) ? array : HostArray{};
}

void listPossibleReferences(std::span<HostArray> arrays) {
  if (std::ranges::all_of(getWatches(), [](const program::Watch& watch) { return watch.arraySize == 0; })) return;
  std::size_t count = 0;
  const auto addArrays = [&](auto&& candidates, bool (*isListed)(const HostArray&)) {
    for (const HostArray& array : candidates | std::views::reverse)
      if (count < arrays.size() && isListed(array)) arrays[count++] = array;
  };
  const std::scoped_lock lock(getHeapTable().mutex);
  for (const auto isListed : {isPossibleReference, isPossibleIntermediate}) {
    addArrays(stackTable.getArrays(), isListed);
    addArrays(std::views::values(getHeapTable().arrays), isListed);
  }
}

bool isWatchedOrReference(const HostArray& array) {
  return isPossibleReference(array) || std::ranges::any_of(getWatches(), [&](const program::Watch& watch) {
           return containsAddress(array, watch.begin);
         });
}

void fillWithPoison(Address address, std::size_t size) {
  // NOLINTBEGIN(performance-no-int-to-ptr)
  const Address end = address + size;
  for (; address < end && address % 4 != 0; ++address)
    *reinterpret_cast<std::byte*>(address) = program::getPoisonByte(address);
  std::fill_n(reinterpret_cast<std::uint32_t*>(address), (end - address) / 4, program::poisonWord);
  for (address += (end - address) / 4 * 4; address < end; ++address)
    *reinterpret_cast<std::byte*>(address) = program::getPoisonByte(address);
  // NOLINTEND(performance-no-int-to-ptr)
}

}  // namespace blascope::runtime

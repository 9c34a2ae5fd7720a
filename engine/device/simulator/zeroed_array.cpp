#include "engine/device/simulator/zeroed_array.h"

#include <sys/mman.h>

#include <cstdlib>
#include <new>

namespace blascope::simulator {
namespace {

/// calloc may reuse freed memory even for a large array, and then writes all of it.
constexpr Index minMappedBytes = Index{256} << 10;

}  // namespace

void* allocateZeroedBytes(Index byteCount) {
  void* const bytes = byteCount < minMappedBytes
                          ? std::calloc(byteCount, 1)
                          : mmap(nullptr, byteCount, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (bytes == nullptr || bytes == MAP_FAILED) throw std::bad_alloc();
  return bytes;
}

void freeZeroedBytes(void* bytes, Index byteCount) {
  byteCount < minMappedBytes ? std::free(bytes) : void(munmap(bytes, byteCount));
}

}  // namespace blascope::simulator

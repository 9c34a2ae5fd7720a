#include "app/worker/guarded_buffers.h"

#include <algorithm>
#include <cstring>

#include "app/worker/cuda_check.h"
#include "engine/core/base/text.h"
#include "engine/device/cpu/model.h"

namespace blascope {
namespace {

constexpr Index checkedGuardBytes = 512;  // Also each buffer's alignment, matching cudaMalloc.

Index getGuardSize(const Buffer& buffer) { return getGuardBytes(buffer) + checkedGuardBytes; }
Index getGuardedSize(const Buffer& buffer) {
  return roundUp(buffer.size, checkedGuardBytes) + 2 * getGuardSize(buffer);
}

}  // namespace

GuardedBuffers::~GuardedBuffers() { cudaFree(arena_); }

void GuardedBuffers::allocateBuffers(const RunRequest& request) {
  constexpr Index minArenaBytes = Index{64} << 20;
  Index requiredBytes = 0;
  for (const Buffer& buffer : request.buffers)
    requiredBytes += buffer.memory == MemorySpace::device ? getGuardedSize(buffer) : 0;
  if (requiredBytes > arenaSize_ || std::max(requiredBytes, minArenaBytes) < arenaSize_ / 4) {
    cudaFree(std::exchange(arena_, nullptr));
    arenaSize_ = 0;
    void* memory = nullptr;
    const Index size = std::max(requiredBytes, minArenaBytes);
    requireSuccess(cudaMalloc(&memory, size),
                   fmt::format("allocate {} on the GPU", formatByteSize(static_cast<double>(size))));
    arena_ = static_cast<std::byte*>(memory);
    arenaSize_ = size;
  }
  // Fills the arena with `uninitializedByte`, which also erases the previous request's data.
  if (requiredBytes > 0)
    requireSuccess(cudaMemsetAsync(arena_, static_cast<int>(request.uninitializedByte), requiredBytes),
                   "clear GPU memory");
  bases_.clear();
  hostCopies_.clear();
  std::byte* next = arena_;
  for (const Buffer& buffer : request.buffers) {
    std::byte* start = buffer.memory == MemorySpace::host
                           ? hostCopies_.emplace_back(getGuardedSize(buffer), request.uninitializedByte).data()
                           : std::exchange(next, next + getGuardedSize(buffer));
    bases_.push_back(start + getGuardSize(buffer));
  }
}

void GuardedBuffers::uploadBuffers(const RunRequest& request, std::span<const Transfer> transfers) {
  for (std::size_t i = 0; i < request.buffers.size(); ++i) {
    const Buffer& buffer = request.buffers[i];
    std::vector<std::byte*> addresses;
    for (const Pointer& pointer : buffer.pointers)
      addresses.push_back(pointer.buffer < 0 ? nullptr : bases_.at(pointer.buffer) + pointer.offset);
    const void* source = addresses.empty() ? static_cast<const void*>(transfers[i].source) : addresses.data();
    const Index size =
        addresses.empty() ? buffer.size : std::min<Index>(buffer.size, std::span(addresses).size_bytes());
    if (source == nullptr || size == 0) continue;
    if (buffer.memory == MemorySpace::host)
      std::memcpy(bases_[i], source, size);
    else  // A copy from pageable memory has read its source by the time it returns.
      requireSuccess(cudaMemcpyAsync(bases_[i], source, size, cudaMemcpyHostToDevice), "copy to the GPU");
  }
}

void GuardedBuffers::downloadBuffers(const RunRequest& request, std::span<const Transfer> transfers) const {
  for (std::size_t i = 0; i < request.buffers.size(); ++i) {
    const Buffer& buffer = request.buffers[i];
    if (transfers[i].target == nullptr || buffer.size == 0) continue;
    if (buffer.memory == MemorySpace::host)
      std::memcpy(transfers[i].target, bases_[i], buffer.size);
    else
      requireSuccess(cudaMemcpyAsync(transfers[i].target, bases_[i], buffer.size, cudaMemcpyDeviceToHost),
                     "copy from the GPU");
  }
}

std::vector<int> GuardedBuffers::findOutOfBoundsWrites(const RunRequest& request) const {
  std::vector<int> corruptedBuffers;
  for (std::size_t i = 0; i < request.buffers.size(); ++i) {
    std::array<std::byte, 2 * checkedGuardBytes> guards{};
    requireSuccess(cudaMemcpy(guards.data(), bases_[i] - checkedGuardBytes, checkedGuardBytes, cudaMemcpyDefault),
                   "read a guard zone");
    requireSuccess(cudaMemcpy(guards.data() + checkedGuardBytes, bases_[i] + request.buffers[i].size, checkedGuardBytes,
                              cudaMemcpyDefault),
                   "read a guard zone");
    if (std::ranges::any_of(guards, [&](std::byte value) { return value != request.uninitializedByte; }))
      corruptedBuffers.push_back(static_cast<int>(i));
  }
  return corruptedBuffers;
}

}  // namespace blascope

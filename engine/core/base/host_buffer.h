#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "engine/core/base/index.h"

namespace blascope {

/// Uninitialized memory. Large buffers are pooled, since page faults cost more than the computation on them.
class HostBuffer {
 public:
  enum class Sharing { local, sharedWithWorker };

  /// Throws std::bad_alloc.
  static std::shared_ptr<HostBuffer> allocate(Index size, Sharing sharing = Sharing::local);

  HostBuffer(const HostBuffer&) = delete;
  HostBuffer& operator=(const HostBuffer&) = delete;
  ~HostBuffer();

  Index size() const { return size_; }
  std::byte* data() { return region_.data; }
  const std::byte* data() const { return region_.data; }
  std::span<std::byte> getBytes() { return {data(), static_cast<std::size_t>(size_)}; }
  std::span<const std::byte> getBytes() const { return {data(), static_cast<std::size_t>(size_)}; }
  template <class T>
  T* as() {
    return reinterpret_cast<T*>(data());
  }
  template <class T>
  const T* as() const {
    return reinterpret_cast<const T*>(data());
  }

  /// Unique in a process, so it identifies the contents once the buffer is shared as const.
  Index getSerial() const { return serial_; }

  struct Region {
    std::byte* data = nullptr;
    Index capacity = 0;
    Index sharedOffset = -1;  ///< The byte offset in getSharedMemoryFile(), or -1.
  };
  const Region& getRegion() const { return region_; }

 private:
  HostBuffer(Index size, Region region);

  Index size_;
  Index serial_;
  Region region_;
};

using ConstHostBufferPtr = std::shared_ptr<const HostBuffer>;

/// Sets or copies bytes on all cores.
void setBytes(std::span<std::byte> target, std::byte value);
void copyBytes(std::span<const std::byte> source, std::byte* target);

/// The sparse file that backs all shared buffers, which a worker inherits.
int getSharedMemoryFile();
/// The offsets of the live regions of getSharedMemoryFile(). A worker unmaps all others.
std::vector<Index> getLiveSharedOffsets();

/// Releases pooled buffers to the system, beyond what another run of the current size would need.
void trimBufferPool();

/// The bytes that a run may use: the available memory of the system or the cgroup, plus the pool's buffers.
Index getUsableMemory();

}  // namespace blascope

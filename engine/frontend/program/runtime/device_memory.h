#pragma once

#include <map>
#include <optional>

#include "engine/core/base/host_buffer.h"
#include "engine/frontend/capture/run_format.h"
#include "engine/frontend/program/protocol.h"
#include "engine/frontend/program/runtime/footprint.h"

namespace blascope::program {

using Space = capture::RunBuffer::Space;

/// A copy or memset, as the explanation of what it left uninitialized.
struct CopyRecord {
  Index site = -1, step = -1;
  std::string function, sourceName;
  Footprint target;
  Index byteCount = 0, rowBytes = 0;
  Index sourceSite = -1;                       ///< Where a host source was allocated.
  Index sourceBuffer = -1, sourceWriter = -1;  ///< Of a download: its buffer, and the last step that wrote that.
  std::string targetName;
  bool isElementCount = false;  ///< `byteCount` is the element count of both arrays, and its text has no sizeof.
};

struct Allocation {
  Index index = 0;  ///< In Run::buffers.
  Space space = Space::device;
  Address address = 0;
  Index size = 0;
  /// Null once it is freed. It may be larger than `size`. Uninitialized words hold `poisonWord`.
  std::shared_ptr<HostBuffer> bytes;
  Index releaseSite = -1;
  capture::Snapshot snapshot;
  Index lastWriter = -1;
  std::optional<CopyRecord> lastCopy;  ///< If it is the last write.
  bool holdsResult = false;            ///< A call or kernel has contributed to its contents.
  bool isUsedByDevice = false, hasSharedName = false;

  bool isMapped() const { return space == Space::managed || space == Space::pinned; }
  std::span<std::byte> getBytes() const { return bytes->getBytes().first(size); }
  Index getOffset(Address pointer) const { return static_cast<Index>(pointer - address); }

  bool isFullyInitialized();
  /// The offset of the first uninitialized byte of `footprint`.
  std::optional<Index> findUninitializedByte(const Footprint& footprint);
  /// Derives from the contents which bytes of `range` are initialized.
  void scanForPoison(Range range);
  /// In the layout of simulator::Allocation::initializedBytes.
  std::span<std::uint64_t> getInitializedMask() { return completeWordCount = 0, initializedMask; }

  std::vector<std::uint64_t> initializedMask;
  std::size_t completeWordCount = 0;  ///< The leading words of `initializedMask` that are known to be all ones.
};

/// Assigns addresses, which are never reused, so that a freed pointer stays recognizable.
class DeviceMemory {
 public:
  /// Throws std::bad_alloc. A symbol has the address that the simulator gave it.
  Allocation& allocate(Space space, Index size, Address symbolAddress = 0);
  void release(Allocation& allocation);
  /// The allocation nearest to `address`, freed or not, if a small offset can lead there.
  Allocation* findNearest(Address address);
  /// The live allocation that contains `address`.
  Allocation* findContaining(Address address);

  Allocation& getAllocation(Index index) { return allocations_[index]; }
  Index getAllocationCount() const { return std::ssize(allocations_); }
  /// By index. It includes the symbols.
  const std::map<Index, Allocation*>& getLiveAllocations() const { return liveAllocations_; }
  const std::vector<Allocation*>& getMappedAllocations() const { return mappedAllocations_; }
  Index getLiveBytes() const { return liveBytes_; }

 private:
  std::deque<Allocation> allocations_;
  std::map<Address, Allocation*> addresses_;
  std::map<Index, Allocation*> liveAllocations_;
  std::vector<Allocation*> mappedAllocations_;
  Address nextDeviceAddress_ = deviceBase, nextMappedAddress_ = mappedBase;
  Index liveBytes_ = 0;
};

/// Memory that the program can map.
std::shared_ptr<HostBuffer> allocateSharedBuffer(Index size);

}  // namespace blascope::program

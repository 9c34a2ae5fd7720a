#pragma once

#include <set>

#include "engine/frontend/program/runtime/device_memory.h"
#include "engine/frontend/program/runtime/host_memory.h"
#include "engine/frontend/program/runtime/run_writer.h"

namespace blascope::program {

/// A host array that may hold the expected values of a Download.
struct ReferenceCandidate {
  HostArray array;
  capture::Snapshot contents;
  bool isIndependent = true;  ///< It cannot have been computed from the download.
  bool hasChanged = false;    ///< Since the host first read the download.
};

/// A result that reaches the host: by copies from one buffer to one host array, or through managed memory.
struct Download {
  Index buffer = 0;
  Index step = -1;  ///< The last copy, or the last write of managed memory.
  capture::Snapshot deviceContents;
  HostArray hostArray;  ///< Its size is 0 if the target is not a known array.
  ByteSet copiedBytes;  ///< Of the buffer.
  Index copyCount = 0;
  std::optional<CopyRecord> shortCopy;  ///< The last copy, if its length is an element count.
  bool isRead = false;                  ///< Managed memory counts as downloaded once the host reads it.
  capture::Snapshot hostContents;       ///< Before the host could change them.
  std::map<Address, ReferenceCandidate> candidates;
};

/// Collects each download, and the host arrays of its size. An array is independent of the download if it has its final
/// contents when the host first reads the download, or gets them while the host reads under half of it. So the arrays
/// are compared at checkpoints: at the first read, after each quarter, and before one of them is released.
class ResultTracker {
 public:
  ResultTracker(HostMemory& hostMemory, DeviceMemory& deviceMemory, RunWriter& writer, ControlBlock& control)
      : hostMemory_(hostMemory), deviceMemory_(deviceMemory), writer_(writer), control_(control) {}

  void addDownload(const Allocation& source, const Footprint& copied, const HostArray& target, const CopyRecord& copy);
  /// A computation has written managed or pinned memory.
  void addMappedResult(const Allocation& allocation, Index step, Index site);

  /// The runtime has copied between two host arrays, which no watch sees.
  void addHostCopy(const HostArray& source, const HostArray& target);

  /// The first watches of the control block are this object's.
  std::size_t getWatchCount() const { return watches_.size(); }
  void handleRead(std::size_t watchIndex, Index byteCount, std::span<const HostArray> arrays);
  /// `releasedAddress` is that of the array that is about to be released, if it is watched.
  void handleCheckpoint(Address releasedAddress, std::span<const HostArray> arrays);

  /// `values` holds what the host has compared with each element of the download at `address`.
  void addComparedValues(Address address, const HostArray& values);

  std::deque<Download> downloads;

 private:
  /// An array that can hold the download's values, but is no candidate because of its size.
  struct OtherArray {
    std::size_t hash = 0;
    int changeCount = 0;
  };
  struct WatchState {
    Download* download;
    Index site;
    Index armedBytes = 0;  ///< Watch::remainingBytes when it was last set.
    Index readBytes = 0;   ///< Since the last checkpoint, beyond those that the watch counts.
    int checkpointCount = 0;
    bool hasDerivedArray = false;  ///< Then any array that changes may be derived from that one.
    std::map<Address, OtherArray> otherArrays;
  };

  Download& startDownload(const Allocation& source, const HostArray& target, Index site);
  void removeWatch(std::size_t index);
  void compareCandidates(std::size_t watchIndex, std::span<const HostArray> arrays, Index excludedReadBytes);
  /// True if an array of another size keeps changing while the host first reads the download.
  bool fillsOtherArray(WatchState& state, std::span<const HostArray> arrays);
  capture::Snapshot storeHostArray(const HostArray& array);

  HostMemory& hostMemory_;
  DeviceMemory& deviceMemory_;
  RunWriter& writer_;
  ControlBlock& control_;
  std::vector<WatchState> watches_;
  std::map<Index, int> readCounts_;               ///< By site: its downloads that were watched and read.
  std::map<Address, Download*> latestDownloads_;  ///< By host array.
  std::set<Address> downloadCopies_;              ///< The host arrays that addHostCopy() has filled from a download.
};

}  // namespace blascope::program

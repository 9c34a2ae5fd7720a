#pragma once

#include <map>
#include <optional>

#include "app/preload/digest.h"
#include "engine/frontend/capture/control.h"

namespace blascope::capture {

/// Maps the control block named by the environment, or returns null.
ControlBlock* mapControlBlock();

/// Returns the record's id, or 0 if it could not be written.
Id appendRecord(ControlBlock& control, Kind kind, std::string_view fields);
template <class Record>
Id appendRecord(ControlBlock& control, const Record& record) {
  return appendRecord(control, Record::kind, encodeRecord(record));
}

/// Copies memory into the capture file, deduplicating identical data. Not thread-safe.
class SnapshotWriter {
 public:
  explicit SnapshotWriter(ControlBlock& control) : control_(control) {}

  /// Snapshots a `region` that the host can read without synchronizing. Empty on failure.
  Snapshot snapshotHostRegion(const Region& region);
  /// Snapshots `region` after the work queued on `stream`, and also copies it to `copy` if that is not null. Empty on
  /// failure, in which case `status` may hold the CUDA error.
  Snapshot snapshotRegion(const Region& region, Index stream, int& status, void* copy = nullptr);

 private:
  Id storeBytes(std::string_view bytes);

  ControlBlock& control_;
  char* staging_ = nullptr;  ///< Two chunks: the GPU fills one while the other is stored.
  ChunkHasher hasher_;
  std::map<Digest, Id> storedIds_;
};

/// Reads `region`, at most 16 bytes, as a routine in host pointer mode would.
std::optional<std::string> readHostScalar(const Region& region);

}  // namespace blascope::capture

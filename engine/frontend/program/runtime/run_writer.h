#pragma once

#include <unordered_map>

#include "engine/core/matrix/view.h"
#include "engine/frontend/capture/capture_file.h"

namespace blascope::program {

/// Writes a run to an unnamed capture file. Equal chunks of data are stored once.
class RunWriter {
 public:
  /// Throws DeviceError.
  explicit RunWriter(Index maxDataBytes);

  /// The snapshot of `bytes`, which differ from `previous` only within `changed`. Empty past the limit, which results
  /// of computations reach sooner than the data that a specification needs, which is `isEssential`.
  capture::Snapshot storeSnapshot(std::span<const std::byte> bytes, bool isEssential, capture::Snapshot previous = {},
                                  Range changed = {});
  /// Changes `bytes` from the snapshot `current` to `target`.
  void restoreSnapshot(const capture::Snapshot& target, const capture::Snapshot& current, std::span<std::byte> bytes);
  bool hasReachedLimit() const { return hasReachedLimit_; }

  /// The data so far.
  capture::Capture openCapture();
  /// Appends `capture`'s steps and its Run.
  void finish(const capture::Capture& capture);

 private:
  capture::Id appendRecord(capture::Kind kind, std::string_view fields);
  void flush();

  capture::FileDescriptor file_;
  std::string pendingBytes_;
  Index flushedSize_ = 0, maxDataBytes_;
  std::unordered_map<std::size_t, capture::Id> chunks_;  ///< By hash.
  bool hasReachedLimit_ = false;
};

}  // namespace blascope::program

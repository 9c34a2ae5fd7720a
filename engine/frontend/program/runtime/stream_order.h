#pragma once

#include <map>
#include <optional>

#include "engine/frontend/program/runtime/footprint.h"

namespace blascope::program {

/// The happens-before relation over streams, events and the host. Steps run in program order, which hides the races
/// that this finds.
class StreamOrder {
 public:
  /// For each stream, how many of its operations are known to be complete.
  using Clock = std::map<Index, Index>;
  static constexpr Index defaultStream = 0, hostStream = -1;

  struct PendingAccess {
    Index stream = 0, tick = 0;
    Index site = -1;
    std::string name;
    Footprint footprint;
    bool isWrite = false, isAtomic = false;
  };

  /// A blocking stream synchronizes with the default stream.
  Index addStream(bool isBlocking);
  bool isBlocking(Index stream) const { return streams_[stream].isBlocking; }

  /// Starts an operation, and returns the clock at its end.
  const Clock& enqueueOperation(Index stream);
  void waitInStream(Index stream, const Clock& clock);
  void waitOnHost(const Clock& clock);
  void synchronizeStream(Index stream) { waitOnHost(enqueueOperation(stream)); }
  void synchronizeDevice();

  /// An earlier access to `buffer` that races with `access`, which is by its stream's last operation or by the host.
  const PendingAccess* findRace(Index buffer, const PendingAccess& access) const;
  void addAccess(Index buffer, PendingAccess access);
  /// Visits the accesses that the host has not waited for.
  void forEachPendingAccess(Index buffer, const std::function<void(const PendingAccess&)>& visit) const;

 private:
  struct Stream {
    bool isBlocking = true;
    Clock clock;
  };
  /// An access replaces an earlier one of its stream with the same site, direction and extent.
  using AccessKey = std::tuple<Index, bool, Index, Index>;
  using StreamAccesses = std::map<AccessKey, PendingAccess>;

  std::vector<Stream> streams_{1};
  std::vector<Index> activeStreams_;  ///< Those with operations that the host has not waited for.
  Clock hostClock_;
  std::map<Index, std::map<Index, StreamAccesses>> pendingAccesses_;  ///< By stream, then by buffer.
};

}  // namespace blascope::program

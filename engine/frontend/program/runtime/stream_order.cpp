#include "engine/frontend/program/runtime/stream_order.h"

#include <algorithm>
#include <ranges>

namespace blascope::program {
namespace {

Index getTick(const StreamOrder::Clock& clock, Index stream) {
  const auto entry = clock.find(stream);
  return entry == clock.end() ? 0 : entry->second;
}

void mergeClock(StreamOrder::Clock& clock, const StreamOrder::Clock& other) {
  for (const auto& [stream, tick] : other) clock[stream] = std::max(clock[stream], tick);
}

}  // namespace

Index StreamOrder::addStream(bool isBlocking) {
  streams_.push_back({isBlocking});
  return std::ssize(streams_) - 1;
}

// What the host has waited for is no longer pending, so a stream's clock need not include the host's.
const StreamOrder::Clock& StreamOrder::enqueueOperation(Index stream) {
  Clock& clock = streams_[stream].clock;
  for (const Index other : activeStreams_)
    if (other != stream && (stream == defaultStream ? isBlocking(other) : other == defaultStream && isBlocking(stream)))
      mergeClock(clock, streams_[other].clock);
  std::erase_if(clock, [&](const auto& entry) {
    return entry.first != stream && entry.second <= getTick(hostClock_, entry.first);
  });
  ++clock[stream];
  if (!std::ranges::contains(activeStreams_, stream)) activeStreams_.push_back(stream);
  return clock;
}

void StreamOrder::waitInStream(Index stream, const Clock& clock) {
  mergeClock(streams_[stream].clock, clock);
  enqueueOperation(stream);
}

void StreamOrder::waitOnHost(const Clock& clock) {
  for (const auto& [stream, tick] : clock) {
    if (tick <= getTick(hostClock_, stream)) continue;
    hostClock_[stream] = tick;
    if (tick == getTick(streams_[stream].clock, stream)) {
      pendingAccesses_.erase(stream);
      std::erase(activeStreams_, stream);
      continue;
    }
    for (StreamAccesses& accesses : std::views::values(pendingAccesses_[stream]))
      std::erase_if(accesses, [&](const auto& entry) { return entry.second.tick <= tick; });
  }
}

void StreamOrder::synchronizeDevice() {
  while (!activeStreams_.empty()) waitOnHost(streams_[activeStreams_.back()].clock);
}

const StreamOrder::PendingAccess* StreamOrder::findRace(Index buffer, const PendingAccess& access) const {
  for (const auto& [stream, buffers] : pendingAccesses_) {
    if (stream == access.stream || !buffers.contains(buffer)) continue;
    const Index completedTick = access.stream == hostStream ? 0 : getTick(streams_[access.stream].clock, stream);
    for (const PendingAccess& other : std::views::values(buffers.at(buffer)))
      if (other.tick > completedTick && (other.isWrite || access.isWrite) && !(other.isAtomic && access.isAtomic) &&
          other.footprint.overlaps(access.footprint))
        return &other;
  }
  return nullptr;
}

void StreamOrder::addAccess(Index buffer, PendingAccess access) {
  access.tick = getTick(streams_[access.stream].clock, access.stream);
  const AccessKey key{access.site, access.isWrite, access.footprint.extent.begin, access.footprint.extent.end};
  StreamAccesses& accesses = pendingAccesses_[access.stream][buffer];
  // A strided access holds a bitmap of its buffer. Forgetting the oldest can only hide a race.
  constexpr Index maxCoveredBytes = Index{1} << 30;
  if (access.footprint.bytes &&
      std::ssize(accesses) > std::max<Index>(8, maxCoveredBytes / access.footprint.extent.end))
    accesses.erase(std::ranges::min_element(accesses, {}, [](const auto& entry) { return entry.second.tick; }));
  accesses.insert_or_assign(key, std::move(access));
}

void StreamOrder::forEachPendingAccess(Index buffer, const std::function<void(const PendingAccess&)>& visit) const {
  for (const auto& buffers : std::views::values(pendingAccesses_))
    if (buffers.contains(buffer)) std::ranges::for_each(std::views::values(buffers.at(buffer)), visit);
}

}  // namespace blascope::program

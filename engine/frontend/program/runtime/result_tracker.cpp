#include "engine/frontend/program/runtime/result_tracker.h"

#include <algorithm>
#include <cctype>
#include <ranges>

namespace blascope::program {
namespace {

constexpr std::size_t maxWatchCount = 16;
constexpr int maxCheckpointCount = 24, maxWatchedDownloadsPerSite = 16;

/// True for the buffer of a stream or a string: many characters, or a few and then nothing.
bool holdsText(std::string_view bytes, Address address) {
  constexpr std::size_t certainLength = 16;
  const auto isCharacter = [](unsigned char byte) { return std::isprint(byte) || std::isspace(byte); };
  const std::size_t length = std::ranges::find_if_not(bytes, isCharacter) - bytes.begin();
  const auto isUnused = [&](std::size_t i) {
    return bytes[i] == 0 || static_cast<std::byte>(bytes[i]) == getPoisonByte(address + i);
  };
  return length >= certainLength || std::ranges::all_of(std::views::iota(length, bytes.size()), isUnused);
}

}  // namespace

Download& ResultTracker::startDownload(const Allocation& source, const HostArray& target, Index site) {
  for (std::size_t index = watches_.size(); index-- > 0;)
    if (watches_[index].download->hostArray.address == target.address) removeWatch(index);
  // A result that is replaced before the host reads it is of no interest.
  Download*& latest = latestDownloads_[target.address];
  if (latest == nullptr || latest->isRead || latest->buffer != source.index) latest = &downloads.emplace_back();
  *latest = {.buffer = source.index, .hostArray = target, .copiedBytes = ByteSet(source.size, 1)};
  if (target.size == 0 || readCounts_[site] >= maxWatchedDownloadsPerSite) {
    latest->isRead = true;
    return *latest;
  }
  if (watches_.size() == maxWatchCount) removeWatch(0);
  control_.watches[watches_.size()] = {target.address, target.address + target.size, 0, true, false, target.size};
  watches_.push_back({latest, site});
  return *latest;
}

void ResultTracker::addDownload(const Allocation& source, const Footprint& copied, const HostArray& target,
                                const CopyRecord& copy) {
  Download* download = latestDownloads_[target.address];
  bool isNextPart = download != nullptr && download->buffer == source.index && target.size > 0 &&
                    download->hostArray.size == target.size;
  copied.forEachRange([&](Range range) { isNextPart = isNextPart && download->copiedBytes.countBytes(range) == 0; });
  if (!isNextPart) download = &startDownload(source, target, copy.site);
  // The host has used an earlier part, so its array no longer shows what was copied.
  if (isNextPart && download->isRead) download->hostContents.clear();
  download->step = copy.step;
  if (copy.isElementCount) download->shortCopy = copy;
  download->deviceContents = source.snapshot;
  ++download->copyCount;
  copied.forEachRange([&](Range range) { download->copiedBytes.add(range); });
}

void ResultTracker::addMappedResult(const Allocation& allocation, Index step, Index site) {
  Download& download = startDownload(allocation, {allocation.address, static_cast<Address>(allocation.size)}, site);
  download.step = step;
  download.deviceContents = allocation.snapshot;
  download.copiedBytes.add({0, allocation.size});
}

void ResultTracker::addHostCopy(const HostArray& source, const HostArray& target) {
  if (latestDownloads_[source.address] != nullptr || downloadCopies_.contains(source.address))
    downloadCopies_.insert(target.address);
}

void ResultTracker::removeWatch(std::size_t index) {
  std::shift_left(control_.watches.begin() + index, control_.watches.begin() + watches_.size(), 1);
  watches_.erase(watches_.begin() + static_cast<Index>(index));
}

void ResultTracker::handleRead(std::size_t watchIndex, Index byteCount, std::span<const HostArray> arrays) {
  Download& download = *watches_[watchIndex].download;
  compareCandidates(watchIndex, arrays, byteCount);
  if (!std::exchange(download.isRead, true)) ++readCounts_[watches_[watchIndex].site];
  if (watches_[watchIndex].checkpointCount >= maxCheckpointCount) removeWatch(watchIndex);
}

void ResultTracker::handleCheckpoint(Address releasedAddress, std::span<const HostArray> arrays) {
  for (std::size_t index = watches_.size(); index-- > 0;) {
    const Address watchedAddress = watches_[index].download->hostArray.address;
    if (watches_[index].checkpointCount < maxCheckpointCount) compareCandidates(index, arrays, 0);
    if (watchedAddress != releasedAddress) continue;
    latestDownloads_.erase(watchedAddress);
    removeWatch(index);
  }
  downloadCopies_.erase(releasedAddress);
}

void ResultTracker::addComparedValues(Address address, const HostArray& values) {
  const auto entry = latestDownloads_.find(address);
  if (entry == latestDownloads_.end() || entry->second == nullptr) return;
  Download& download = *entry->second;
  // Its key is the download's address, which no other candidate has.
  if (isReferenceSize(values.size, download.hostArray.size))
    download.candidates[address] = {values, storeHostArray(values)};
}

/// `excludedReadBytes` is the size of an access that the watch has counted, but that is yet to happen.
void ResultTracker::compareCandidates(std::size_t watchIndex, std::span<const HostArray> arrays,
                                      Index excludedReadBytes) {
  WatchState& state = watches_[watchIndex];
  Download& download = *state.download;
  Watch& watch = control_.watches[watchIndex];
  const auto size = static_cast<Index>(download.hostArray.size);
  const Index countedBytes = state.armedBytes - std::clamp<Index>(watch.remainingBytes, -2 * size, state.armedBytes);
  const bool hasReadMuch = download.isRead && state.readBytes + countedBytes - excludedReadBytes > size / 2;
  if (!download.isRead) download.hostContents = storeHostArray(download.hostArray);

  std::vector<HostArray> candidates(std::from_range, arrays);
  for (const Allocation* allocation : deviceMemory_.getMappedAllocations())
    if (!allocation->isUsedByDevice)
      candidates.push_back({allocation->address, static_cast<Address>(allocation->size)});
  bool hasDerivedArray = false;
  for (const HostArray& array : candidates) {
    if (!isReferenceSize(array.size, size) || array.address == download.hostArray.address ||
        latestDownloads_[array.address] != nullptr || downloadCopies_.contains(array.address))
      continue;
    capture::Snapshot contents = storeHostArray(array);
    ReferenceCandidate& candidate = download.candidates[array.address];
    if (candidate.contents == contents) continue;
    const bool isIndependent = !download.isRead || (!hasReadMuch && !state.hasDerivedArray && !candidate.hasChanged);
    candidate = {array, std::move(contents), isIndependent, download.isRead};
    hasDerivedArray = hasDerivedArray || !isIndependent;
  }
  state.hasDerivedArray = state.hasDerivedArray || hasDerivedArray || hasReadMuch || fillsOtherArray(state, arrays);
  state.readBytes = excludedReadBytes;
  if (download.isRead || excludedReadBytes > 0) watch.remainingBytes = state.armedBytes = size / 4;
  ++state.checkpointCount;
}

bool ResultTracker::fillsOtherArray(WatchState& state, std::span<const HostArray> arrays) {
  constexpr int lastCheckpoint = 5;
  if (state.checkpointCount > lastCheckpoint) return false;
  const Address size = state.download->hostArray.size;
  return std::ranges::any_of(arrays, [&](const HostArray& array) {
    if (isReferenceSize(array.size, size) || 2 * array.size < size || latestDownloads_[array.address] != nullptr)
      return false;
    std::string bytes(array.size, 0);
    if (!hostMemory_.readBytes(array.address, std::as_writable_bytes(std::span(bytes)))) return false;
    const std::size_t hash = std::hash<std::string>()(bytes);
    OtherArray& other = state.otherArrays.try_emplace(array.address, hash).first->second;
    return std::exchange(other.hash, hash) != hash && !holdsText(bytes, array.address) && ++other.changeCount > 1;
  });
}

capture::Snapshot ResultTracker::storeHostArray(const HostArray& array) {
  const auto bytes = HostBuffer::allocate(static_cast<Index>(array.size));
  return hostMemory_.readBytes(array.address, bytes->getBytes()) ? writer_.storeSnapshot(bytes->getBytes(), true)
                                                                 : capture::Snapshot();
}

}  // namespace blascope::program

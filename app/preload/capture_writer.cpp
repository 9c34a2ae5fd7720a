#include "app/preload/capture_writer.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <span>

#include "app/preload/driver.h"

namespace blascope::capture {

ControlBlock* mapControlBlock() {
  const char* path = std::getenv(controlVariable);
  const int file = path != nullptr ? open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK) : -1;
  if (file < 0) return nullptr;
  struct stat status{};
  void* memory = fstat(file, &status) == 0 && status.st_size == sizeof(ControlBlock)
                     ? mmap(nullptr, sizeof(ControlBlock), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                     : MAP_FAILED;
  close(file);
  auto* control = static_cast<ControlBlock*>(memory);
  return memory != MAP_FAILED && control->structSize == sizeof(ControlBlock) ? control : nullptr;
}

Id appendRecord(ControlBlock& control, Kind kind, std::string_view fields) {
  // The program could close a cached descriptor, and its number could be reused for another file.
  const int file = open(control.filePath.data(), O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
  if (file < 0) return control.writeError = errno, 0;
  struct stat status{};
  const bool isCaptureInode = fstat(file, &status) == 0 && static_cast<Index>(status.st_dev) == control.fileDevice &&
                              static_cast<Index>(status.st_ino) == control.fileInode;
  const Id id = isCaptureInode ? control.appendRecord(file, kind, fields) : 0;
  close(file);
  return id;
}

std::optional<std::string> readHostScalar(const Region& region) {
  if (region.space != Region::Space::host && region.space != Region::Space::both) return std::nullopt;
  std::string bytes(region.size, '\0');
  if (region.allocatedBytes > 0)  // The system call cannot read all CUDA-mapped memory.
    std::memcpy(bytes.data(), reinterpret_cast<const void*>(region.address), bytes.size());
  else if (!readHostMemory(region.address, region.size, bytes.data()))
    return std::nullopt;
  return bytes;
}

Id SnapshotWriter::storeBytes(std::string_view bytes) {
  const Digest digest = hasher_.hashChunk(bytes);
  if (const auto found = storedIds_.find(digest); found != storedIds_.end()) return found->second;
  const Id id = appendRecord(control_, Kind::data, bytes);
  return id != 0 ? storedIds_[digest] = id : 0;
}

Snapshot SnapshotWriter::snapshotHostRegion(const Region& region) {
  const auto bytes = readHostScalar(region);
  const Id id = bytes ? storeBytes(*bytes) : 0;
  return id != 0 ? Snapshot{id} : Snapshot{};
}

Snapshot SnapshotWriter::snapshotRegion(const Region& region, Index stream, int& status, void* copy) {
  constexpr Index chunkSize = ChunkHasher::maxChunkBytes;
  if (staging_ == nullptr) {
    // A device reset would free memory allocated by the driver.
    void* memory = mmap(nullptr, 2 * chunkSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return {};
    pinForCopies(staging_ = static_cast<char*>(memory), 2 * chunkSize);
  }
  const bool isPageableMemory = region.space != Region::Space::device && region.allocatedBytes == 0;
  const auto getStagingSpan = [&](Index start) {
    return std::span(staging_ + start % (2 * chunkSize), std::min(chunkSize, region.size - start));
  };
  const auto fetchChunk = [&](Index start) {
    const std::span target = getStagingSpan(start);
    return isPageableMemory ? readHostMemory(region.address + start, std::ssize(target), target.data())
                            : startCopy(region.address + start, std::ssize(target), target.data(), stream) == 0;
  };
  const auto awaitChunk = [&] { return isPageableMemory || (status = awaitStream(stream)) == 0; };

  if (status != 0 || region.size == 0 || !fetchChunk(0) || !awaitChunk()) return {};
  Snapshot snapshot;
  snapshot.reserve(ceilDiv(region.size, chunkSize));
  for (Index start = 0; start < region.size; start += chunkSize) {
    const bool hasNextChunk = start + chunkSize < region.size;
    if (hasNextChunk && !fetchChunk(start + chunkSize)) return {};
    const std::string_view bytes(getStagingSpan(start));
    if (copy != nullptr) bytes.copy(static_cast<char*>(copy) + start, bytes.size());
    snapshot.push_back(storeBytes(bytes));
    if ((hasNextChunk && !awaitChunk()) || snapshot.back() == 0) return {};
  }
  return snapshot;
}

}  // namespace blascope::capture

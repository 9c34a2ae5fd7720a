#include "engine/core/base/host_buffer.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <fstream>
#include <limits>
#include <mutex>
#include <set>
#include <string>

#include "engine/core/base/parallel.h"

namespace blascope {
namespace {

constexpr Index minPooledBytes = Index{256} << 10;
constexpr Index idleByteLimit = Index{256} << 20;
constexpr Index bytesPerTask = Index{1} << 20;

class RegionPool {
 public:
  HostBuffer::Region acquireRegion(Index size, bool shared) {
    const Index capacity = roundUp(size, minPooledBytes);
    std::unique_lock lock(mutex_);
    const auto isReusable = [&](const HostBuffer::Region& region) {
      return (region.sharedOffset >= 0) == shared && region.capacity >= capacity &&
             region.capacity <= capacity + capacity / 8;
    };
    HostBuffer::Region region;
    if (const auto found = std::find_if(idle_.rbegin(), idle_.rend(), isReusable); found != idle_.rend()) {
      region = *found;
      idle_.erase(std::next(found).base());
      idleBytes_ -= region.capacity;
    } else {
      unmapIdleRegions(idleByteLimit, lock);
      region = mapRegion(capacity, shared);
    }
    liveBytes_ += region.capacity;
    return region;
  }

  void releaseRegion(const HostBuffer::Region& region) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(region);
    idleBytes_ += region.capacity;
    liveBytes_ -= region.capacity;
  }

  void trimIdleRegions() {
    std::unique_lock lock(mutex_);
    unmapIdleRegions(std::max(idleByteLimit, liveBytes_), lock);
  }

  Index getMappedBytes() {
    const std::lock_guard lock(mutex_);
    return liveBytes_ + idleBytes_;
  }

  std::vector<Index> getSharedOffsets() {
    const std::lock_guard lock(mutex_);
    return {sharedOffsets_.begin(), sharedOffsets_.end()};
  }

 private:
  HostBuffer::Region mapRegion(Index capacity, bool shared) {
    const int file = shared ? getSharedMemoryFile() : -1;
    if (shared && ftruncate(file, fileSize_ + capacity) != 0) throw std::bad_alloc();
    void* data = mmap(nullptr, capacity, PROT_READ | PROT_WRITE, shared ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS,
                      file, shared ? fileSize_ : 0);
    if (data == MAP_FAILED) throw std::bad_alloc();
    madvise(data, capacity, MADV_HUGEPAGE);
    const HostBuffer::Region region{static_cast<std::byte*>(data), capacity, shared ? fileSize_ : -1};
    if (shared) {
      sharedOffsets_.insert(fileSize_);
      fileSize_ += capacity;  // Offsets are never reused, so a worker can key its mappings by them.
    }
    return region;
  }

  void unmapIdleRegions(Index byteLimit, std::unique_lock<std::mutex>& lock) {
    while (idleBytes_ > byteLimit) {
      const HostBuffer::Region oldest = idle_.front();
      idle_.erase(idle_.begin());
      idleBytes_ -= oldest.capacity;
      sharedOffsets_.erase(oldest.sharedOffset);
      lock.unlock();  // Unmapping is slow, and the UI thread takes this lock to release buffers.
      munmap(oldest.data, oldest.capacity);
      if (oldest.sharedOffset >= 0)
        fallocate(getSharedMemoryFile(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, oldest.sharedOffset,
                  oldest.capacity);
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::vector<HostBuffer::Region> idle_;
  std::set<Index> sharedOffsets_;
  Index idleBytes_ = 0;
  Index liveBytes_ = 0;
  Index fileSize_ = 0;
};

RegionPool& getRegionPool() {
  static auto* const pool = new RegionPool;  // Never destroyed: static objects may hold buffers.
  return *pool;
}

/// The number that follows `key` in a /proc or /sys file (the first token if `key` is empty), or -1.
Index readSystemValue(const char* path, const std::string& key = "") {
  std::ifstream file(path);
  for (std::string token; token != key && file >> token;) {
  }
  Index value = 0;
  return file >> value ? value : -1;
}

}  // namespace

HostBuffer::HostBuffer(Index size, Region region) : size_(size), region_(region) {
  static std::atomic<Index> lastSerial = 0;
  serial_ = ++lastSerial;
}

std::shared_ptr<HostBuffer> HostBuffer::allocate(Index size, Sharing sharing) {
  const Region region = size < minPooledBytes
                            ? Region{new std::byte[size], size}
                            : getRegionPool().acquireRegion(size, sharing == Sharing::sharedWithWorker);
  return std::shared_ptr<HostBuffer>(new HostBuffer(size, region));
}

HostBuffer::~HostBuffer() {
  if (size_ < minPooledBytes)
    delete[] region_.data;
  else
    getRegionPool().releaseRegion(region_);
}

void setBytes(std::span<std::byte> target, std::byte value) {
  const Index size = std::ssize(target);
  parallelFor(ceilDiv(size, bytesPerTask), [&](Index task) {
    const Index start = task * bytesPerTask;
    std::memset(target.data() + start, static_cast<int>(value), std::min(bytesPerTask, size - start));
  });
}

void copyBytes(std::span<const std::byte> source, std::byte* target) {
  const Index size = std::ssize(source);
  parallelFor(ceilDiv(size, bytesPerTask), [&](Index task) {
    const Index start = task * bytesPerTask;
    std::memcpy(target + start, source.data() + start, std::min(bytesPerTask, size - start));
  });
}

int getSharedMemoryFile() {
  static const int file = memfd_create("blascope", MFD_CLOEXEC);
  return file;
}

std::vector<Index> getLiveSharedOffsets() { return getRegionPool().getSharedOffsets(); }

void trimBufferPool() { getRegionPool().trimIdleRegions(); }

Index getUsableMemory() {
  const Index kibibytes = readSystemValue("/proc/meminfo", "MemAvailable:");
  Index usableBytes =
      kibibytes < 0 ? std::numeric_limits<Index>::max() : kibibytes * 1024 + getRegionPool().getMappedBytes();
  if (const Index limit = readSystemValue("/sys/fs/cgroup/memory.max"); limit > 0)
    usableBytes = std::min(usableBytes, limit);
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    usableBytes = std::min(usableBytes, static_cast<Index>(limit.rlim_cur));
  return usableBytes;
}

}  // namespace blascope

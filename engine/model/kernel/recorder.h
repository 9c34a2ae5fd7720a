#pragma once

// The functions that an instrumented kernel calls before each global access. NVRTC compiles this file for the GPU, and
// the tests run it on the CPU, so it includes nothing.
#ifdef __CUDACC_RTC__
#define BLASCOPE_ANYWHERE __device__ inline
#else
#define BLASCOPE_ANYWHERE inline
#endif

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace blascope::recorder {

using U32 = unsigned;
using U64 = unsigned long long;

enum AccessKind : U32 { load, store, update };

/// The static properties of an instruction, packed in one constant.
constexpr U32 maxLine = 0xfff;
BLASCOPE_ANYWHERE constexpr U32 packSite(U32 line, AccessKind accessKind, U32 alignment) {
  return (line > maxLine ? 0 : line) | accessKind << 12 | alignment << 16;
}

/// One access: the thread in its block (10 bits), the block (26), the epoch (16) and the source line (12). The epoch
/// counts the block's barriers from 1, or in a list of writers, the launches.
using AccessId = U64;
constexpr U32 unknownEpoch = 0xffff;
BLASCOPE_ANYWHERE constexpr AccessId packAccessId(U64 thread, U64 barrierEpoch, U64 line) {
  return (thread & 0xf'ffff'ffff) | (barrierEpoch < unknownEpoch ? barrierEpoch : unknownEpoch) << 36 | line << 52;
}
BLASCOPE_ANYWHERE constexpr U64 getThread(AccessId accessId) { return accessId & 0xf'ffff'ffff; }
BLASCOPE_ANYWHERE constexpr U32 getEpoch(AccessId accessId) { return accessId >> 36 & unknownEpoch; }
BLASCOPE_ANYWHERE constexpr U32 getLine(AccessId accessId) { return accessId >> 52; }

enum EventKind : U32 {
  firstRead,
  firstWrite,
  outOfBoundsRead,
  outOfBoundsWrite,
  misaligned,
  hostMemory,
  nullPointer,
  uninitializedRead,
  writeWriteRace,
  readWriteRace,
  eventKindCount
};

/// The earliest event of one kind in one region, and the number of such events.
struct Event {
  U64 rank;  ///< 0 if no event occurred.
  U64 count, maxDistance;
  long long offset;
  AccessId accessId, other;
  U32 launch, lock;
};
constexpr U64 maxCount = 1'000'000;

struct Log {
  U64 deadline, timedOut;
  // Followed by `eventKindCount` events for each region.
};

/// The latest accesses of one granule in this launch.
struct ShadowCell {
  AccessId writer, readers[2];
};

/// The threads that wrote one granule, in the last launch that did.
struct Writers {
  AccessId accessIds[4];
  U64 packedState;  ///< The launch from 1 (high 32 bits), whether atomics were used (1), and unlisted writers (31).
};
constexpr U64 atomicFlag = 1ULL << 31;

/// The bit planes, each with one bit per granule.
enum Plane : U32 { readPlane, writtenPlane, racedPlane, planeCount };

struct Region {
  U64 base, size;
  U64 initializedBytes;        ///< The number of initialized bytes, if `initializedBits` is null.
  const U32* initializedBits;  ///< A bit for each granule.
  U32* bits;                   ///< Null for memory that is not an operand's.
  ShadowCell* shadowCells;     ///< Null if race detection is off.
  Writers* writers;
  U64 planeWords, mappedGranules;
  U32 shift, host;
};

constexpr U32 maxRegionCount = 320;
struct Recorder {
  Log* log;
  U64 readSink, writeSink;  ///< The targets of suppressed reads and writes.
  U32 launch, regionCount;
  U32 warpOrdersReads, warpOrdersWrites;
  U32 exitsAtDeadline;  ///< If 0, threads continue unrecorded, because other threads may wait for them.
  Region regions[maxRegionCount];
};

/// `Atomics` provides the atomic operations.
template <class Atomics>
struct Access {
  const Recorder& recorder;
  AccessId accessId;
  U32 index = 0;

  BLASCOPE_ANYWHERE void recordEvent(EventKind kind, long long offset, U64 distance, AccessId other = 0) const {
    Atomics::recordEvent(reinterpret_cast<Event*>(recorder.log + 1) + index * eventKindCount + kind, kind > firstWrite,
                         recorder.launch, offset, distance, accessId, other);
  }

  BLASCOPE_ANYWHERE bool isRace(AccessId other, U32 warpOrders) const {
    const U64 threadDifference = getThread(accessId ^ other);
    if (other == 0 || threadDifference == 0) return false;
    if (threadDifference >> 10 != 0) return true;
    return getEpoch(accessId) == getEpoch(other) && getEpoch(accessId) != unknownEpoch &&
           (warpOrders == 0 || threadDifference >> 5 != 0);
  }

  BLASCOPE_ANYWHERE void detectRace(const Region& region, U64 granule, AccessKind accessKind) const {
    ShadowCell& shadowCell = region.shadowCells[granule];
    AccessId conflictingAccess = 0;
    EventKind kind = readWriteRace;
    if (accessKind == store) {
      const AccessId writer = Atomics::exchange(&shadowCell.writer, accessId);
      Atomics::fence();
      for (AccessId& slot : shadowCell.readers)
        if (const AccessId reader = Atomics::loadVolatile(&slot); isRace(reader, recorder.warpOrdersReads))
          conflictingAccess = reader;
      if (isRace(writer, recorder.warpOrdersWrites)) conflictingAccess = writer, kind = writeWriteRace;
    } else {  // Atomics are tracked with the reads: two reads or two atomics never race, and both race with a store.
      AccessId first = Atomics::loadVolatile(&shadowCell.readers[0]);
      if (first == 0) first = Atomics::compareAndSwap(&shadowCell.readers[0], 0, accessId);
      AccessId* slot = &shadowCell.readers[isRace(first, 0) ? 1 : 0];
      const AccessId current = Atomics::loadVolatile(slot);
      if (current != accessId && !isRace(current, 0)) Atomics::exchange(slot, accessId);
      if (!isRace(current, 0)) Atomics::fence();
      if (const AccessId writer = Atomics::loadVolatile(&shadowCell.writer); isRace(writer, recorder.warpOrdersReads))
        conflictingAccess = writer;
    }
    if (conflictingAccess == 0) return;
    Atomics::setBits(&region.bits[racedPlane * region.planeWords + granule / 32], 1U << granule % 32);
    recordEvent(kind, granule << region.shift, granule, conflictingAccess);
  }

  BLASCOPE_ANYWHERE void recordWriter(Writers& writers, AccessKind accessKind) const {
    const AccessId writerId = packAccessId(getThread(accessId), recorder.launch + 1, getLine(accessId));
    Atomics::storeMax(&writers.packedState, U64{getEpoch(writerId)} << 32 | (accessKind == update ? atomicFlag : 0));
    for (U32 slot = 0; slot < 4;) {
      const AccessId current = Atomics::loadVolatile(&writers.accessIds[slot]);
      if (getEpoch(current) != getEpoch(writerId)) {
        if (Atomics::compareAndSwap(&writers.accessIds[slot], current, writerId) == current) return;
      } else if (getThread(current) == getThread(writerId)) {
        return;
      } else {
        ++slot;
      }
    }
    if (Atomics::loadVolatile(&writers.packedState) % atomicFlag < maxCount) Atomics::add(&writers.packedState, 1);
  }

  BLASCOPE_ANYWHERE void markAccess(const Region& region, U64 offset, U32 bytes, AccessKind accessKind) const {
    const U64 first = offset >> region.shift;
    const U32 count = ((offset + bytes - 1) >> region.shift) - first + 1;
    const U32 mask = (~0U >> (32 - count)) << first % 32;  // An aligned access stays within one word.
    U32* read = &region.bits[readPlane * region.planeWords + first / 32];
    U32* written = &region.bits[writtenPlane * region.planeWords + first / 32];
    if (accessKind != store && (*read & mask) != mask) {
      const U32 initializedBits = region.initializedBits != nullptr ? region.initializedBits[first / 32] : 0;
      if (offset + bytes > region.initializedBytes &&
          ((initializedBits | Atomics::loadVolatile(written)) & mask) != mask)
        recordEvent(uninitializedRead, offset, offset);
      Atomics::setBits(read, mask);
      recordEvent(firstRead, offset, offset);
    }
    if (accessKind != load && (*written & mask) != mask) {
      Atomics::setBits(written, mask);
      recordEvent(firstWrite, offset, offset);
    }
    if (region.shadowCells == nullptr && accessKind == load) return;
    for (U64 granule = first; granule < first + count; ++granule) {
      if (region.shadowCells != nullptr) detectRace(region, granule, accessKind);
      if (accessKind != load && granule < region.mappedGranules) recordWriter(region.writers[granule], accessKind);
    }
  }

  /// Returns the address that the instruction is to use.
  BLASCOPE_ANYWHERE U64 recordAccess(U64 address, U32 bytes, U32 site) {
    const auto accessKind = static_cast<AccessKind>(site >> 12 & 3);
    U64 distance = ~0ULL;
    for (U32 i = 0; i < recorder.regionCount && distance != 0; ++i) {
      const Region& region = recorder.regions[i];
      const U64 end = region.base + region.size;
      const U64 regionDistance =
          address < region.base ? region.base - address : (address + bytes > end ? address + bytes - end : 0);
      if (regionDistance < distance && (regionDistance == 0 || region.bits != nullptr))
        distance = regionDistance, index = i;
    }
    const Region& region = recorder.regions[index];
    if (region.bits == nullptr) return address;
    const bool aligned = (address & ((site >> 16) - 1)) == 0;
    if (distance == 0 && aligned && region.host == 0)
      return markAccess(region, address - region.base, bytes, accessKind), address;
    const EventKind invalidKind = address >> 32 == 0 && distance >> 30 != 0
                                      ? nullPointer
                                      : (accessKind == load ? outOfBoundsRead : outOfBoundsWrite);
    recordEvent(distance != 0 ? invalidKind : (region.host != 0 ? hostMemory : misaligned), address - region.base,
                distance != 0 ? distance : address - region.base);
    return accessKind == load ? recorder.readSink : recorder.writeSink;
  }
};

template <class Atomics>
BLASCOPE_ANYWHERE void recordEarliestEvent(Event* event, bool isCounted, U64 launch, long long offset, U64 distance,
                                           AccessId accessId, AccessId other) {
  if (isCounted && Atomics::loadVolatile(&event->count) < maxCount) Atomics::add(&event->count, 1);
  if (isCounted && distance > event->maxDistance) Atomics::storeMax(&event->maxDistance, distance);
  const U64 clampedDistance = distance >> 36 != 0 ? 0xf'ffff'ffff : distance;
  const U64 rank = ~((launch < 127 ? launch : 127) << 56 | clampedDistance << 20 | (accessId & 0xf'ffff));
  while (rank > Atomics::loadVolatile(&event->rank)) {
    if (!Atomics::tryLock(&event->lock)) continue;
    if (rank > Atomics::loadVolatile(&event->rank)) {
      event->offset = offset, event->accessId = accessId, event->other = other, event->launch = launch;
      Atomics::exchange(&event->rank, rank);
    }
    Atomics::unlock(&event->lock);
  }
}

}  // namespace blascope::recorder

#ifdef __CUDACC_RTC__
namespace blascope::recorder {

struct Gpu {
  template <class T>
  static __device__ T loadVolatile(const T* word) {
    return *static_cast<const volatile T*>(word);
  }
  static __device__ U64 exchange(U64* word, U64 value) { return atomicExch(word, value); }
  static __device__ U64 compareAndSwap(U64* word, U64 expected, U64 value) { return atomicCAS(word, expected, value); }
  static __device__ void storeMax(U64* word, U64 value) { atomicMax(word, value); }
  static __device__ void add(U64* word, U64 value) { atomicAdd(word, value); }
  static __device__ void setBits(U32* word, U32 bits) { atomicOr(word, bits); }
  static __device__ void fence() { __threadfence(); }
  static __device__ bool tryLock(U32* lock) { return atomicCAS(lock, 0, 1) == 0; }
  static __device__ void unlock(U32* lock) { __threadfence(), atomicExch(lock, 0); }
  static __device__ __noinline__ void recordEvent(Event* event, bool isCounted, U64 launch, long long offset,
                                                  U64 distance, AccessId accessId, AccessId other) {
    recordEarliestEvent<Gpu>(event, isCounted, launch, offset, distance, accessId, other);
  }
  static __device__ U64 nanoseconds() {
    U64 now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
  }
};

extern "C" {
__constant__ Recorder blascopeRecorder;

__global__ void blascopeStart(U64 nanoseconds) { blascopeRecorder.log->deadline = Gpu::nanoseconds() + nanoseconds; }

__device__ __noinline__ U64 blascopeRecord(U64 address, U32 bytes, U32 site, U32 barrierEpoch) {
  if (bytes == 0) return address;
  if (Gpu::nanoseconds() > blascopeRecorder.log->deadline) {
    if (blascopeRecorder.log->timedOut == 0) blascopeRecorder.log->timedOut = 1;
    if (blascopeRecorder.exitsAtDeadline != 0) asm volatile("exit;");
    return address;
  }
  const U64 block = (U64{blockIdx.z} * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const U32 thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  return Access<Gpu>{blascopeRecorder, packAccessId(block << 10 | thread, barrierEpoch, site & maxLine)}.recordAccess(
      address, bytes, site);
}
}

}  // namespace blascope::recorder
#endif
// NOLINTEND(modernize-avoid-c-arrays)

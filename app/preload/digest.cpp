#include "app/preload/digest.h"

#include <pthread.h>
#include <sched.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <csignal>

#include "engine/core/base/index.h"
#include "engine/core/base/stopwatch.h"

namespace blascope::capture {
namespace {

/// Half of the cores are reserved for the program and the validator.
int computeMaxWorkers() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  return std::min(CPU_COUNT(&allowed) / 2, 7);
}

}  // namespace

Digest hashBytes(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

Digest ChunkHasher::hashChunk(std::string_view chunk) {
  static const int maxWorkers = computeMaxWorkers();
  const auto blockCount = static_cast<int>(ceilDiv(std::ssize(chunk), blockSize));
  chunk_ = chunk;
  unfinishedCount_ = blockCount;
  unclaimedCount_ = blockCount;
  if (workerCount_ < std::min(maxWorkers, blockCount / 2)) startWorker();
  while (unfinishedCount_ > 0)
    if (!hashNextBlock()) sched_yield();
  return hashBytes({reinterpret_cast<const char*>(blockDigests_.data()), blockCount * sizeof(Digest)});
}

void ChunkHasher::startWorker() {
  sigset_t allSignals;  // Signals must go to the program's threads.
  sigfillset(&allSignals);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setsigmask_np(&attributes, &allSignals);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  const auto threadMain = [](void* hasher) -> void* { return static_cast<ChunkHasher*>(hasher)->runWorker(), nullptr; };
  if (pthread_t thread{}; pthread_create(&thread, &attributes, threadMain, this) == 0) ++workerCount_;
  pthread_attr_destroy(&attributes);
}

void ChunkHasher::runWorker() {
  // Waking a thread takes as long as hashing a block. An idle worker exits, so it never keeps the process alive.
  constexpr double idleTimeoutMs = 1;
  for (Stopwatch idle; idle.getElapsedMilliseconds() < idleTimeoutMs;)
    if (hashNextBlock())
      idle = {};
    else
      sched_yield();
  --workerCount_;
}

bool ChunkHasher::hashNextBlock() {
  int remaining = unclaimedCount_;
  do {
    if (remaining == 0) return false;
  } while (!unclaimedCount_.compare_exchange_weak(remaining, remaining - 1));
  blockDigests_[remaining - 1] = hashBytes(chunk_.substr((remaining - 1) * blockSize, blockSize));
  --unfinishedCount_;
  return true;
}

}  // namespace blascope::capture

#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>
#include <utility>

namespace blascope::capture {

using Digest = std::pair<std::uint64_t, std::uint64_t>;
Digest hashBytes(std::string_view bytes);

/// Hashes blocks on several threads, since one core reads at a sixth of a GPU's transfer rate. Only one thread may call
/// it at a time, and it must never be destroyed: its workers are detached.
class ChunkHasher {
 public:
  static constexpr std::size_t maxChunkBytes = 2 << 20;

  Digest hashChunk(std::string_view chunk);

 private:
  static constexpr std::size_t blockSize = 128 << 10;

  void startWorker();
  void runWorker();
  /// Returns false if no unclaimed block remains.
  bool hashNextBlock();

  std::string_view chunk_;
  std::array<Digest, maxChunkBytes / blockSize> blockDigests_;
  std::atomic<int> unclaimedCount_ = 0, unfinishedCount_ = 0, workerCount_ = 0;
};

}  // namespace blascope::capture

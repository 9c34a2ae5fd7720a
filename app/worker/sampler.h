#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <functional>
#include <memory>
#include <span>

#include "app/worker/sm_clock.h"
#include "engine/device/device.h"

namespace blascope {

/// Times calls on the default stream. Every method throws DeviceError.
class Sampler {
 public:
  explicit Sampler(int gpuIndex);

  /// Backs up the request's `restoredBuffers`. Call it before they are first modified.
  void backUpBuffers(const RunRequest& request, std::span<std::byte* const> bases);
  /// Times `launch` repeatedly, and leaves the buffers in the state that a single run produces.
  Samples collectSamples(const RunRequest& request, const std::function<void()>& launch);

 private:
  using Allocation = std::unique_ptr<void, cudaError_t (*)(void*)>;
  static Allocation allocateDeviceMemory(Index size);

  struct BufferBackup {
    Allocation copy;
    std::byte* address;
    Index size;
  };

  /// Blocks the stream until the timed work has been queued.
  struct StreamGate {
    std::atomic<bool> isOpen = false, timedOut = false;
  };

  void restoreBuffers() const;
  double measureMilliseconds(const std::function<void()>& enqueue, bool blockStream);
  double measureColdSample(const std::function<void()>& launch, bool blockStream);
  double timeCopies(const std::vector<Index>& sizes, cudaMemcpyKind kind, bool pinned, double maxMilliseconds);
  void growStaging(Index maxCopyBytes);

  SmClock clock_;
  Index cacheBytes_;
  Allocation flushBuffer_;
  cudaEvent_t start_ = nullptr, stop_ = nullptr;
  StreamGate gate_;
  std::vector<BufferBackup> backups_;

  Index stagingBytes_ = 0;
  Allocation deviceStaging_{nullptr, cudaFree}, pinnedStaging_{nullptr, cudaFreeHost};
  std::vector<std::byte> pageableStaging_;
};

}  // namespace blascope

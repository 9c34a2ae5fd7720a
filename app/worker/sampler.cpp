#include "app/worker/sampler.h"

#include <algorithm>
#include <bit>
#include <thread>

#include "app/worker/cuda_check.h"
#include "engine/core/base/text.h"

namespace blascope {
namespace {

Index getL2CacheBytes(int gpuIndex) {
  int bytes = 0;
  requireSuccess(cudaDeviceGetAttribute(&bytes, cudaDevAttrL2CacheSize, gpuIndex), "read the size of the L2 cache");
  return bytes;
}

}  // namespace

Sampler::Sampler(int gpuIndex)
    : clock_(gpuIndex), cacheBytes_(getL2CacheBytes(gpuIndex)), flushBuffer_(allocateDeviceMemory(cacheBytes_)) {
  requireSuccess(cudaEventCreate(&start_), "create an event");
  requireSuccess(cudaEventCreate(&stop_), "create an event");
}

Sampler::Allocation Sampler::allocateDeviceMemory(Index size) {
  void* memory = nullptr;
  requireSuccess(cudaMalloc(&memory, size),
                 fmt::format("allocate {} on the GPU for timing", formatByteSize(static_cast<double>(size))));
  return {memory, cudaFree};
}

void Sampler::backUpBuffers(const RunRequest& request, std::span<std::byte* const> bases) {
  backups_.clear();
  for (const int buffer : request.sampling.restoredBuffers) {
    const Index size = request.buffers.at(buffer).size;
    const BufferBackup& backup = backups_.emplace_back(BufferBackup{allocateDeviceMemory(size), bases[buffer], size});
    requireSuccess(cudaMemcpy(backup.copy.get(), backup.address, size, cudaMemcpyDefault), "copy an operand");
  }
}

void Sampler::restoreBuffers() const {
  for (const BufferBackup& backup : backups_)
    requireSuccess(cudaMemcpyAsync(backup.address, backup.copy.get(), backup.size, cudaMemcpyDefault),
                   "restore an operand");
}

double Sampler::measureMilliseconds(const std::function<void()>& enqueue, bool blockStream) {
  // Without the timeout, work that synchronizes with the stream or overflows its queue would deadlock.
  const auto waitForGate = [](void* data) {
    constexpr double timeoutMs = 15;
    StreamGate& gate = *static_cast<StreamGate*>(data);
    for (const Stopwatch stopwatch; !gate.isOpen && !gate.timedOut; std::this_thread::yield())
      gate.timedOut = stopwatch.getElapsedMilliseconds() > timeoutMs;
  };
  gate_.isOpen = gate_.timedOut = false;
  if (blockStream) requireSuccess(cudaLaunchHostFunc(nullptr, waitForGate, &gate_), "block the stream");
  cudaEventRecord(start_);
  enqueue();
  cudaEventRecord(stop_);
  gate_.isOpen = true;
  requireSuccess(cudaEventSynchronize(stop_), "time the call");
  float milliseconds = 0;
  requireSuccess(cudaEventElapsedTime(&milliseconds, start_, stop_), "read an event's time");
  return milliseconds;
}

double Sampler::measureColdSample(const std::function<void()>& launch, bool blockStream) {
  restoreBuffers();
  requireSuccess(cudaMemsetAsync(flushBuffer_.get(), 0, cacheBytes_), "flush the L2 cache");
  return measureMilliseconds(launch, blockStream);
}

Samples Sampler::collectSamples(const RunRequest& request, const std::function<void()>& launch) {
  const double timeLimitMs = request.sampling.maxMilliseconds;
  Samples samples;
  const auto measureCopyTimes = [&](bool pinned) {
    return CopyTimes{timeCopies(request.sampling.uploadSizes, cudaMemcpyHostToDevice, pinned, timeLimitMs / 16),
                     timeCopies(request.sampling.downloadSizes, cudaMemcpyDeviceToHost, pinned, timeLimitMs / 16)};
  };
  samples.pinned = measureCopyTimes(true);
  samples.pageable = measureCopyTimes(false);

  // The warm-up tests whether the stream can be blocked. A single timeout may be due to a busy host.
  double estimateMs = 0;
  for (int attempt = 0; attempt < 2 && !samples.streamBlocked; ++attempt) {
    estimateMs = measureColdSample(launch, true);
    samples.streamBlocked = !gate_.timedOut;
  }
  if (!samples.streamBlocked) estimateMs = measureColdSample(launch, false);

  SampleSeries series(timeLimitMs);
  while (series.needsMoreSamples()) {
    const double milliseconds = measureColdSample(launch, samples.streamBlocked);
    samples.clockMhz = clock_.getMegahertz();
    series.addSample(milliseconds, clock_.isThrottled(samples.clockMhz));
  }
  samples.cold = series.getStatistics();
  samples.throttledCount = series.getThrottledCount();

  // The loop runs after the cold samples, because it heats the GPU and would slow them.
  const int repeatCount = static_cast<int>(std::clamp(timeLimitMs / 8 / std::max(estimateMs, 1e-3), 2.0, 200.0));
  restoreBuffers();
  const auto runLoop = [&] {
    for (int i = 0; i < repeatCount; ++i) launch();
  };
  launch();
  samples.backToBack = measureMilliseconds(runLoop, false) / repeatCount;
  if (!backups_.empty()) measureColdSample(launch, false);
  backups_.clear();
  return samples;
}

void Sampler::growStaging(Index maxCopyBytes) {
  // Larger copies are split into chunks. The maximum staging size exceeds most CPU caches.
  const Index requiredBytes = std::clamp(maxCopyBytes, Index{4} << 20, Index{128} << 20);
  if (requiredBytes <= stagingBytes_) return;
  stagingBytes_ = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(requiredBytes)));
  deviceStaging_ = allocateDeviceMemory(stagingBytes_);
  pageableStaging_.resize(stagingBytes_);
  void* memory = nullptr;
  if (cudaMallocHost(&memory, stagingBytes_) != cudaSuccess) cudaGetLastError();  // Fails under WSL.
  pinnedStaging_.reset(memory);
}

/// Uses the host clock, since the host stages pageable copies.
double Sampler::timeCopies(const std::vector<Index>& sizes, cudaMemcpyKind kind, bool pinned, double maxMilliseconds) {
  if (sizes.empty()) return 0;
  growStaging(*std::ranges::max_element(sizes));
  void* source = pinned ? pinnedStaging_.get() : pageableStaging_.data();
  void* target = deviceStaging_.get();
  if (source == nullptr) return 0;
  if (kind == cudaMemcpyDeviceToHost) std::swap(source, target);
  requireSuccess(cudaStreamSynchronize(nullptr), "time a copy");
  SampleSeries series(maxMilliseconds);
  while (series.needsMoreSamples()) {
    const Stopwatch stopwatch;
    for (const Index size : sizes)
      for (Index copiedBytes = 0; copiedBytes < size; copiedBytes += stagingBytes_)
        cudaMemcpyAsync(target, source, std::min(stagingBytes_, size - copiedBytes), kind);
    requireSuccess(cudaStreamSynchronize(nullptr), "time a copy");
    series.addSample(stopwatch.getElapsedMilliseconds());
  }
  return series.getStatistics().median;
}

}  // namespace blascope

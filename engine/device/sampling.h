#pragma once

#include <vector>

#include "engine/core/base/index.h"
#include "engine/core/base/stopwatch.h"

namespace blascope {

/// Requests repeated timing of a request's calls on the GPU. The buffers read back come from the last sample.
struct SamplingOptions {
  double maxMilliseconds = 0;        ///< The time limit. 0 disables sampling.
  std::vector<int> restoredBuffers;  ///< Buffers that the calls update, and that are restored before each sample.
  std::vector<Index> uploadSizes, downloadSizes;  ///< The sizes of the copies to time.
};

/// Copy durations in milliseconds.
struct TimingStatistics {
  double median = 0;
  double p10 = 0, p90 = 0;    ///< The 10th and 90th percentiles.
  double relativeStdDev = 0;  ///< The standard deviation divided by the mean.
  int count = 0;
};

/// Copy durations in milliseconds.
struct CopyTimes {
  double upload = 0, download = 0;
};

/// One-time costs of a process, in milliseconds.
struct StartupTimes {
  double context = 0, handle = 0;
  double firstCall = 0;  ///< The routine's first call in this process, which loads its kernels.
};

struct Samples {
  TimingStatistics cold;  ///< Each sample follows an L2 flush. The count is 0 if the device cannot sample.
  double backToBack = 0;  ///< Milliseconds per call in a loop, with warm caches.
  bool streamBlocked =
      false;               ///< False if the calls synchronize with the GPU, so that the time includes launch latency.
  int throttledCount = 0;  ///< Samples that ran below 75% of the normal clock.
  int clockMhz = 0;        ///< 0 if the clock cannot be read.
  CopyTimes pinned, pageable;
  StartupTimes startup;
};

/// Collects times until they converge or the time limit expires.
class SampleSeries {
 public:
  static constexpr int convergenceCount = 10, maxCount = 400;
  static constexpr double convergenceThreshold = 0.005;

  /// Requires `minCount` samples even after the time limit.
  explicit SampleSeries(double maxMilliseconds, int minCount = 3)
      : maxMilliseconds_(maxMilliseconds), minCount_(minCount) {}

  /// Throttled samples count only if there are too few others.
  void addSample(double milliseconds, bool isThrottled = false);
  bool needsMoreSamples() const;
  TimingStatistics getStatistics() const;
  int getThrottledCount() const { return static_cast<int>(throttledTimes_.size()); }

 private:
  double maxMilliseconds_;
  int minCount_;
  Stopwatch stopwatch_;
  std::vector<double> acceptedTimes_, throttledTimes_;
};

}  // namespace blascope

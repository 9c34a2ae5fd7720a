#include "engine/device/sampling.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace blascope {
namespace {

TimingStatistics computeStatistics(std::vector<double> times) {
  if (times.empty()) return {};
  std::sort(times.begin(), times.end());
  const auto count = static_cast<double>(times.size());
  const auto getPercentile = [&](double fraction) {
    const double position = fraction * (count - 1);
    return std::lerp(times[static_cast<std::size_t>(position)], times[static_cast<std::size_t>(std::ceil(position))],
                     position - std::floor(position));
  };
  const double mean = std::accumulate(times.begin(), times.end(), 0.0) / count;
  double sumOfSquares = 0;
  for (const double time : times) sumOfSquares += (time - mean) * (time - mean);
  const double relativeStdDev = count > 1 && mean > 0 ? std::sqrt(sumOfSquares / (count - 1)) / mean : 0;
  return {getPercentile(0.5), getPercentile(0.1), getPercentile(0.9), relativeStdDev, static_cast<int>(times.size())};
}

}  // namespace

void SampleSeries::addSample(double milliseconds, bool isThrottled) {
  (isThrottled ? throttledTimes_ : acceptedTimes_).push_back(milliseconds);
}

bool SampleSeries::needsMoreSamples() const {
  const auto sampleCount = std::ssize(acceptedTimes_) + std::ssize(throttledTimes_);
  if (sampleCount < minCount_) return true;
  if (sampleCount >= maxCount || stopwatch_.getElapsedMilliseconds() > maxMilliseconds_) return false;
  return std::ssize(acceptedTimes_) < convergenceCount ||
         computeStatistics(acceptedTimes_).relativeStdDev >= convergenceThreshold;
}

TimingStatistics SampleSeries::getStatistics() const {
  std::vector<double> times = acceptedTimes_;
  if (std::ssize(times) < minCount_) times.append_range(throttledTimes_);
  return computeStatistics(std::move(times));
}

}  // namespace blascope

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/analysis/benchmark/operation_count.h"
#include "engine/device/device.h"

namespace blascope {

/// The error of a result against the product of the unrounded data, as a fraction of that product's RMS.
struct ErrorMap {
  /// An error's level is its quarter-decade above 10^minExponent. Level 0 holds all smaller errors, and zero.
  static constexpr int minExponent = -17, levelsPerDecade = 4, levelCount = 72;
  static constexpr Index maxSide = 64;

  Index rows = 0, cols = 0;
  std::vector<int> maxLevels;         ///< Row-major: the maximum level in each block of elements.
  std::vector<Index> histogram;       ///< The element count at each level.
  double rmsError = 0, maxError = 0;  ///< Infinite if an element is not finite.

  static int toLevel(double error);
  static double toError(double level);
};

struct BenchmarkPoint {
  /// `sampled`: the code is proved correct by its structure, and one element in each 128×128 block was compared.
  enum class CheckStatus { match, sampled, mismatch, failed };

  std::string value;  ///< The sweep's value at this point.
  std::string routine, precision;
  CheckStatus check = CheckStatus::failed;
  std::string note;  ///< The reason for a mismatch or failure.
  OperationCount operationCount;
  Samples gpu;
  TimingStatistics cpu;  ///< The count is 0 if OpenBLAS was not timed.
  std::optional<ErrorMap> errors;

  bool isTimed() const { return gpu.cold.count > 0; }
  double getTimeWithCopies(const CopyTimes& copies) const { return copies.upload + gpu.cold.median + copies.download; }
};
std::string_view getName(BenchmarkPoint::CheckStatus check);

/// The measured peak rates of this GPU.
struct RooflinePeaks {
  double bytesPerSecond = 0;
  std::vector<std::pair<std::string, double>> flopsPerSecond;  ///< Keyed by precision name.
};

/// A sweep's results, with everything needed to interpret and reproduce them.
struct BenchmarkResult {
  std::string title;
  std::string caseText;  ///< The case before the sweep is applied.
  std::string sweep;
  DeviceInfo device;
  std::string cpu;  ///< "OpenBLAS (SkylakeX) on 16 threads", or empty.
  std::string method;
  RooflinePeaks peaks;
  std::vector<BenchmarkPoint> points;
  bool isRecorded = false;  ///< It ships with the program, and was not measured on this machine.

  /// "size", "A.ld"
  std::string getAxisName() const { return sweep.substr(0, sweep.find('=')); }
  /// True if the sweep's values are numbers.
  bool isNumeric() const;
};

/// The sweep value above which the GPU time, with or without copies, stays below the CPU time.
struct Crossover {
  enum class Kind { unknown, always, never, fromValue };
  Kind kind = Kind::unknown;
  double value = 0;  ///< Interpolated between the two points around it.
};
/// `copies` is &Samples::pinned, &Samples::pageable or null.
Crossover findCrossover(const BenchmarkResult& benchmark, CopyTimes Samples::* copies);
/// "When the GPU is faster than the CPU: without copies, from …", or empty.
std::string formatCrossover(const BenchmarkResult& benchmark);

/// "4.2 µs", "2.68 ms", "1.3 s"
std::string formatTime(double milliseconds);
/// Formats `rate` to three significant digits: "51,400", "3.25".
std::string formatRate(double rate);
/// Billions of `amount` per second.
inline double computeGigaRate(double amount, double milliseconds) {
  return milliseconds > 0 ? amount / milliseconds / 1e6 : 0;
}

}  // namespace blascope

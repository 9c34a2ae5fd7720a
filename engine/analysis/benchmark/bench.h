#pragma once

#include <functional>

#include "engine/analysis/benchmark/measure.h"
#include "engine/analysis/benchmark/sweep.h"

namespace blascope {

struct BenchOptions {
  std::string sweep;
  std::string size;  ///< If not empty, first resizes every matrix and vector.
  double milliseconds = MeasureOptions().milliseconds;
  bool timeCpu = true;        ///< Time OpenBLAS too.
  bool measurePeaks = false;  ///< Measure the roofline peaks.
  /// Called after each point, with all points measured so far.
  std::function<void(const BenchmarkResult&)> onPoint;
};

/// Runs a sweep, recording a point that cannot run as failed. A precision sweep also computes error maps. Throws
/// InputError and Cancelled.
BenchmarkResult runBench(const Case& source, Device& device, const BenchOptions& options, const TaskContext& task = {});

/// The case measured at `pointIndex`. Throws InputError.
Case makePointCase(const BenchmarkResult& benchmark, std::size_t pointIndex);
/// True if `benchmark` measured `source`, ignoring its data, at any point of the sweep.
bool isBenchmarkOfCase(const BenchmarkResult& benchmark, const Case& source);

/// Memory bandwidth, and the FLOP/s of a large gemm in each of `precisions`.
RooflinePeaks measureRooflinePeaks(Device& device, const std::vector<std::string>& precisions, const TaskContext& task);

}  // namespace blascope

#pragma once

#include <functional>

#include "engine/analysis/benchmark/benchmark_result.h"
#include "engine/model/case/case.h"

// Compares the speed of kernels with cuBLAS calls that compute the same formula from the same storage.
namespace blascope {

struct BenchmarkCandidate {
  std::string label;
  Case source;        ///< Fully checked at its original sizes.
  std::string sizes;  ///< The sizes at which it is timed, such as "m=4096, n=4096".
};

std::vector<BenchmarkCandidate> getBuiltInCandidates();
/// Sizes that saturate a GPU. Empty if the case has no named sizes.
std::string chooseBenchmarkSizes(const Case& source);

/// Returns two points for each candidate: its kernels, then cuBLAS. `onComparison` receives all points so far. Throws
/// DeviceError with no GPU, InputError on invalid sizes, and Cancelled.
BenchmarkResult compareWithCublas(const std::vector<BenchmarkCandidate>& candidates, Device& device,
                                  const TaskContext& task = {},
                                  const std::function<void(const BenchmarkResult&)>& onComparison = {});

/// A candidate's kernel measurement and its cuBLAS measurement.
struct SpeedComparison {
  BenchmarkPoint kernel, library;

  /// The cuBLAS time divided by the kernel time. 0 if either mismatched or did not run.
  double computeSpeedup() const;
  /// "3.4×: 3,050 GB/s against 896 by cublasSdgmm", or the reason that there is no measurement.
  std::string formatResult() const;
};
std::vector<SpeedComparison> getComparisons(const BenchmarkResult& benchmark);

/// Formats the comparisons in `benchmark` as a text table for a terminal.
std::string formatComparisonTable(const BenchmarkResult& benchmark);

}  // namespace blascope

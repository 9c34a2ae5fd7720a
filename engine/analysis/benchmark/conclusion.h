#pragma once

#include <optional>
#include <span>
#include <string>

#include "engine/analysis/benchmark/benchmark_result.h"

// What a benchmark shows, in a sentence. Points with an incorrect result support no conclusion.
namespace blascope {

/// The ratio of two times of a sweep.
struct Speedup {
  int fastPoint = 0, slowPoint = 0;  ///< Equal if the slow time is that point's CPU time.
  double factor = 1;                 ///< Below 1 if the GPU is slower than the CPU.

  bool isAgainstCpu() const { return fastPoint == slowPoint; }
};

/// The point's time on the benchmark's device: the GPU, or OpenBLAS if there was none. 0 if it has no valid time.
double getValidTime(const BenchmarkResult& benchmark, const BenchmarkPoint& point);

/// Where the points do the same work, the fastest against the slowest. Otherwise the GPU against the CPU, at the
/// largest value that has both times.
std::optional<Speedup> findSpeedup(const BenchmarkResult& benchmark);
/// "45×", "1.08×"
std::string formatFactor(double factor);
/// "size ≈ 90", for a crossover of the kind `fromValue`.
std::string formatCrossoverValue(const BenchmarkResult& benchmark, const Crossover& crossover);

/// For a point that allows emulation: the point of the same type without it, if both have exactly the same errors.
/// Then cuBLAS did not emulate. Null otherwise.
const BenchmarkPoint* findIdenticalNativePoint(std::span<const BenchmarkPoint> points, const BenchmarkPoint& point);

// Each of these is empty if the benchmark lacks the times that it needs.
std::string formatConclusion(const BenchmarkResult& benchmark);
/// Which peak limits the fastest point, and how close it gets.
std::string formatRooflineConclusion(const BenchmarkResult& benchmark);
/// The share of the copies in one call's time.
std::string formatPhaseConclusion(const BenchmarkPoint& point);

}  // namespace blascope

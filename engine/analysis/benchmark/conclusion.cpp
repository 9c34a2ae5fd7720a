#include "engine/analysis/benchmark/conclusion.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/core/base/text.h"
#include "engine/math/expression/size_expression.h"

namespace blascope {
namespace {

/// Times that differ by a smaller factor are reported as equal.
constexpr double minSignificantFactor = 1.05;

std::vector<int> findValidPoints(const BenchmarkResult& benchmark) {
  std::vector<int> indices;
  for (int index = 0; index < std::ssize(benchmark.points); ++index)
    if (const BenchmarkPoint& point = benchmark.points[index];
        getValidTime(benchmark, point) > 0 && !findIdenticalNativePoint(benchmark.points, point))
      indices.push_back(index);
  return indices;
}

std::string formatPointName(const BenchmarkResult& benchmark, int index) {
  const BenchmarkPoint& point = benchmark.points[index];
  if (point.value.empty()) return point.routine;
  const auto number = parseIntegerLiteral(point.value);
  return number ? fmt::format("{} = {}", benchmark.getAxisName(), formatInteger(*number)) : point.value;
}

double computeGigaflops(const BenchmarkResult& benchmark, int index) {
  const BenchmarkPoint& point = benchmark.points[index];
  return computeGigaRate(point.operationCount.flops, getValidTime(benchmark, point));
}

std::string formatCpuComparison(const BenchmarkResult& benchmark, const Speedup& speedup) {
  const std::string ratio = fmt::format(
      "At {}, the GPU is {} {} than the CPU, without copies.", formatPointName(benchmark, speedup.fastPoint),
      formatFactor(std::max(speedup.factor, 1 / speedup.factor)), speedup.factor >= 1 ? "faster" : "slower");
  const Crossover crossover = findCrossover(benchmark, nullptr);
  return crossover.kind == Crossover::Kind::fromValue
             ? fmt::format("The GPU is faster from {}. {}", formatCrossoverValue(benchmark, crossover), ratio)
             : ratio;
}

std::string formatPeakRate(const BenchmarkResult& benchmark, const std::vector<int>& indices) {
  const auto computeGigabytes = [&](int index) {
    const BenchmarkPoint& point = benchmark.points[index];
    return computeGigaRate(point.operationCount.bytes, getValidTime(benchmark, point));
  };
  const int fastest = std::ranges::max(
      indices, {}, [&](int index) { return std::pair(computeGigaflops(benchmark, index), computeGigabytes(index)); });
  const double gigaflops = computeGigaflops(benchmark, fastest);
  return fmt::format("{} reaches {} {} at {}.", benchmark.device.isGpu ? "The GPU" : "OpenBLAS on the CPU",
                     formatRate(gigaflops > 0 ? gigaflops : computeGigabytes(fastest)),
                     gigaflops > 0 ? "GFLOP/s" : "GB/s", formatPointName(benchmark, fastest));
}

}  // namespace

double getValidTime(const BenchmarkResult& benchmark, const BenchmarkPoint& point) {
  using enum BenchmarkPoint::CheckStatus;
  if (point.check == mismatch || point.check == failed) return 0;
  return benchmark.device.isGpu ? point.gpu.cold.median : point.cpu.median;
}

std::optional<Speedup> findSpeedup(const BenchmarkResult& benchmark) {
  const std::vector<BenchmarkPoint>& points = benchmark.points;
  std::vector<int> indices = findValidPoints(benchmark);
  const auto getTime = [&](int index) { return getValidTime(benchmark, points[index]); };
  const auto doesSameWork = [&](int index) {
    const OperationCount &count = points[index].operationCount, &first = points[indices[0]].operationCount;
    return count.flops == first.flops && (count.flops > 0 || count.bytes == first.bytes);
  };
  if (indices.size() > 1 && std::ranges::all_of(indices, doesSameWork)) {
    const auto [fastest, slowest] = std::ranges::minmax(indices, {}, getTime);
    return Speedup{fastest, slowest, getTime(slowest) / getTime(fastest)};
  }
  std::erase_if(indices, [&](int index) { return !benchmark.device.isGpu || !(points[index].cpu.median > 0); });
  if (indices.empty()) return std::nullopt;
  const int largest =
      std::ranges::max(indices, {}, [&](int index) { return parseIntegerLiteral(points[index].value).value_or(0); });
  return Speedup{largest, largest, points[largest].cpu.median / getTime(largest)};
}

std::string formatFactor(double factor) {
  return (factor < 1.2 ? fmt::format("{:.2f}", factor) : formatApproximate(factor)) + "×";
}

std::string formatCrossoverValue(const BenchmarkResult& benchmark, const Crossover& crossover) {
  const double unit = std::pow(10.0, std::max(0.0, std::floor(std::log10(crossover.value)) - 1));
  return fmt::format("{} ≈ {}", benchmark.getAxisName(),
                     formatInteger(std::llround(std::round(crossover.value / unit) * unit)));
}

const BenchmarkPoint* findIdenticalNativePoint(std::span<const BenchmarkPoint> points, const BenchmarkPoint& point) {
  const auto found = std::ranges::find_if(points, [&](const BenchmarkPoint& native) {
    return point.value == native.value + "-emulated" && point.errors && native.errors &&
           point.errors->histogram == native.errors->histogram && point.errors->maxLevels == native.errors->maxLevels &&
           point.errors->maxError == native.errors->maxError;
  });
  return found == points.end() ? nullptr : &*found;
}

std::string formatConclusion(const BenchmarkResult& benchmark) {
  const std::optional<Speedup> speedup = findSpeedup(benchmark);
  if (!speedup) {
    const std::vector<int> indices = findValidPoints(benchmark);
    return indices.empty() ? "" : formatPeakRate(benchmark, indices);
  }
  if (speedup->isAgainstCpu()) return formatCpuComparison(benchmark, *speedup);
  const char* device = benchmark.device.isGpu ? "" : " on the CPU";
  if (speedup->factor < minSignificantFactor)
    return fmt::format("Varying {} changes the time{} by under {:.0f}%.", benchmark.getAxisName(), device,
                       100 * (minSignificantFactor - 1));
  const auto &fastErrors = benchmark.points[speedup->fastPoint].errors,
             &slowErrors = benchmark.points[speedup->slowPoint].errors;
  const std::string errors = fastErrors && slowErrors ? fmt::format(", with a relative RMS error of {} against {}",
                                                                    formatApproximate(fastErrors->rmsError),
                                                                    formatApproximate(slowErrors->rmsError))
                                                      : "";
  return fmt::format("{} is {} faster than {}{}{}.", formatPointName(benchmark, speedup->fastPoint),
                     formatFactor(speedup->factor), formatPointName(benchmark, speedup->slowPoint), device, errors);
}

std::string formatRooflineConclusion(const BenchmarkResult& benchmark) {
  const std::vector<int> indices = findValidPoints(benchmark);
  if (indices.empty() || !(benchmark.peaks.bytesPerSecond > 0)) return "";
  const int fastest = std::ranges::max(indices, {}, [&](int index) { return computeGigaflops(benchmark, index); });
  const BenchmarkPoint& point = benchmark.points[fastest];
  const double seconds = getValidTime(benchmark, point) / 1000;
  double fraction = point.operationCount.bytes / seconds / benchmark.peaks.bytesPerSecond;
  std::string limit = "memory bandwidth";
  for (const auto& [precision, rate] : benchmark.peaks.flopsPerSecond) {
    const double computeFraction = point.operationCount.flops / seconds / rate;
    if ((point.precision != precision && point.precision != "c" + precision) || !(computeFraction > fraction)) continue;
    fraction = computeFraction;
    limit = precision + " peak";
  }
  return fmt::format("The fastest point, {}, reaches {:.0f}% of its limit, the measured {}.",
                     formatPointName(benchmark, fastest), 100 * fraction, limit);
}

std::string formatPhaseConclusion(const BenchmarkPoint& point) {
  if (!point.isTimed() || !(point.gpu.pinned.download > 0) || !(point.gpu.pageable.download > 0)) return "";
  const auto computeCopyPercent = [&](const CopyTimes& copies) {
    return 100 * (copies.upload + copies.download) / point.getTimeWithCopies(copies);
  };
  return fmt::format("Copies take {:.0f}% of a call from pageable memory, and {:.0f}% from pinned memory.",
                     computeCopyPercent(point.gpu.pageable), computeCopyPercent(point.gpu.pinned));
}

}  // namespace blascope

#include "engine/analysis/benchmark/speed_comparison.h"

#include <sstream>

#include "engine/analysis/benchmark/layout_refit.h"
#include "engine/analysis/benchmark/measure.h"
#include "engine/analysis/benchmark/sweep.h"
#include "engine/analysis/check/checker.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/analysis/synthesis/variants.h"
#include "engine/core/base/text.h"
#include "engine/device/worker/racecheck.h"
#include "engine/model/case/built_in_kernels.h"

namespace blascope {
namespace {

constexpr MeasureOptions comparisonOptions{
    .samplingFlopThreshold = 1e7, .samplingElementThreshold = 1e6, .includeCopies = false, .isVerified = true};

Case applyBenchmarkSizes(const BenchmarkCandidate& candidate) {
  const Case base = makeSweepBase(candidate.source);
  Case sizedCase = base;
  std::istringstream settings(candidate.sizes);
  for (std::string setting; std::getline(settings, setting, ',');) {
    if (trimWhitespace(setting).empty()) continue;
    const Sweep sweep = setting.contains('=') ? parseSweep(setting, sizedCase) : Sweep{};
    if (sweep.axis != Sweep::Axis::size || sweep.values.size() != 1)
      throw InputError("'{}' is not a single size assignment, such as n=4096", trimWhitespace(setting));
    for (const std::string& size : sweep.targets) sizedCase.setSize(size, sweep.values[0]);
  }
  return refitLayout(base, std::move(sizedCase));
}

BenchmarkPoint tryMeasure(const std::function<BenchmarkPoint()>& measurePoint) {
  try {
    return measurePoint();
  } catch (const InputError& error) {
    return {.note = error.what()};
  } catch (const DeviceError& error) {
    return {.note = error.what()};
  }
}

bool hasValidTime(const BenchmarkPoint& point) { return point.isTimed() && point.note.empty(); }

}  // namespace

std::vector<BenchmarkCandidate> getBuiltInCandidates() {
  const std::string gibibyteSizes = "n=268435456";
  const std::string gemmSizes = "m=4096, n=4096, k=4096";
  return {{"Elementwise product, 1 GiB", loadBuiltInKernel("elementwise-product"), gibibyteSizes},
          {"scal, 1 GiB", loadBuiltInKernel("scal"), gibibyteSizes},
          {"asum, 1 GiB", loadBuiltInKernel("asum"), gibibyteSizes},
          {"Transpose, 1 GiB", loadBuiltInKernel("transpose"), "m=16384, n=16384"},
          {"Row sums of 2²⁴ × 5", loadBuiltInKernel("row-sums"), "m=16777216"},
          {"2²¹ products of 3×3", loadBuiltInKernel("batched-products"), "batch=2097152, n=3"},
          {"2²¹ products of 4×4", loadBuiltInKernel("batched-products"), "batch=2097152, n=4"},
          {"2²⁰ products of 8×8", loadBuiltInKernel("batched-products"), "batch=1048576, n=8"},
          {"gemm 4096, thread per element", loadBuiltInKernel("gemm-1-thread-per-cell"), gemmSizes},
          {"gemm 4096, shared tiles", loadBuiltInKernel("gemm-2-shared-tiles"), gemmSizes},
          {"gemm 4096, register tiles", loadBuiltInKernel("gemm-3-register-tiles"), gemmSizes},
          {"gemm 4096, pipelined", loadBuiltInKernel("gemm-4-pipelined"), gemmSizes},
          {"gemm 4096, f16 tensor cores", loadBuiltInKernel("gemm-5-tensor-cores"), gemmSizes},
          {"gemm 4096, split precision", loadBuiltInKernel("gemm-6-split-precision"), gemmSizes}};
}

std::string chooseBenchmarkSizes(const Case& source) {
  std::size_t rank = 0;
  std::string batch;
  for (const Operand& operand : source.operands) {
    rank = std::max(rank, operand.shape.size());
    if (operand.shape.size() == 3) batch = operand.shape[0];
  }
  std::vector<std::string> settings;
  for (const std::string& size : getShapeSizeNames(source))
    if (rank < 3 || size == batch)
      settings.push_back(fmt::format("{}={}", size, rank == 3 ? 1 << 15 : (rank == 2 ? 4096 : 1 << 26)));
  return joinStrings(settings, ", ");
}

BenchmarkResult compareWithCublas(const std::vector<BenchmarkCandidate>& candidates, Device& device,
                                  const TaskContext& task,
                                  const std::function<void(const BenchmarkResult&)>& onComparison) {
  if (!device.getInfo().capabilities.measuresTime)
    throw DeviceError("the benchmark needs a GPU, and the CPU model is in use because {}", device.getInfo().detail);
  BenchmarkResult benchmark{
      .title = "Kernels against cuBLAS",
      .device = device.getInfo(),
      .method =
          "Median of cold samples between CUDA events, with L2 flushed, on the same random data. Each "
          "kernel is checked in full at its case's own sizes, and by sampled elements where it is timed."};
  NoRacecheckDevice noRacecheckDevice(device);
  for (const BenchmarkCandidate& candidate : candidates) {
    const Case sizedCase = applyBenchmarkSizes(candidate);
    BenchmarkPoint kernel = tryMeasure([&] {
      if (const CheckResultPtr outcome = Checker(noRacecheckDevice).cloneWithCache().check(candidate.source, task);
          isFault(outcome->verdict))
        return BenchmarkPoint{.note = outcome->summary};
      task.beginStage("Benchmarking");
      return measureCase(resolveCase(sizedCase), device, comparisonOptions, task).point;
    });
    BenchmarkPoint library = tryMeasure([&] {
      return hasValidTime(kernel)
                 ? measureCase(resolveCase(regenerateCode(sizedCase)), device, comparisonOptions, task).point
                 : BenchmarkPoint{};
    });
    kernel.value = library.value = candidate.label;
    benchmark.points.insert(benchmark.points.end(), {kernel, library});
    if (onComparison) onComparison(benchmark);
  }
  return benchmark;
}

double SpeedComparison::computeSpeedup() const {
  return hasValidTime(kernel) && hasValidTime(library) ? library.gpu.cold.median / kernel.gpu.cold.median : 0;
}

std::string SpeedComparison::formatResult() const {
  constexpr double maxMemoryBoundIntensity = 16;
  if (!hasValidTime(kernel)) return "No time. " + kernel.note;
  const bool isComputeBound = kernel.operationCount.flops > maxMemoryBoundIntensity * kernel.operationCount.bytes;
  const auto formatPointRate = [&](const BenchmarkPoint& point) {
    return formatRate(computeGigaRate(isComputeBound ? kernel.operationCount.flops / 1000 : kernel.operationCount.bytes,
                                      point.gpu.cold.median));
  };
  const std::string kernelRate = formatPointRate(kernel) + (isComputeBound ? " TFLOP/s" : " GB/s");
  if (!hasValidTime(library)) return fmt::format("{}, with no time for cuBLAS: {}", kernelRate, library.note);
  return fmt::format("{:.{}f}×: {} against {} by {}", computeSpeedup(), computeSpeedup() < 10 ? 2 : 1, kernelRate,
                     formatPointRate(library), library.routine);
}

std::vector<SpeedComparison> getComparisons(const BenchmarkResult& benchmark) {
  std::vector<SpeedComparison> comparisons;
  for (std::size_t i = 0; i + 1 < benchmark.points.size(); i += 2)
    comparisons.push_back({benchmark.points[i], benchmark.points[i + 1]});
  return comparisons;
}

std::string formatComparisonTable(const BenchmarkResult& benchmark) {
  std::string text = fmt::format("{} on {} ({})\n\n", benchmark.title, benchmark.device.name, benchmark.device.detail);
  for (const SpeedComparison& comparison : getComparisons(benchmark))
    text += fmt::format("{:<29}{:>9}  {}\n", comparison.kernel.value,
                        comparison.kernel.isTimed() ? formatTime(comparison.kernel.gpu.cold.median) : "-",
                        comparison.formatResult());
  return text;
}

}  // namespace blascope

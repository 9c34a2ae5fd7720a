#include "engine/analysis/benchmark/bench.h"

#include <algorithm>

#include "engine/analysis/benchmark/conclusion.h"
#include "engine/analysis/benchmark/cpu_calls.h"
#include "engine/analysis/benchmark/error_map.h"
#include "engine/analysis/benchmark/precision_cases.h"
#include "engine/analysis/synthesis/operation.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/core/base/parallel.h"
#include "engine/core/base/text.h"
#include "engine/model/case/case_file.h"

namespace blascope {
namespace {

std::string formatMethod(const DeviceInfo& device, double milliseconds) {
  if (!device.capabilities.measuresTime)
    return "No GPU was timed. Results come from the CPU model; CPU times are OpenBLAS's, with warm caches.";
  return fmt::format(
      "Median of cold samples between CUDA events, after a warm-up: L2 flushed, stream held, in-place "
      "operands "
      "restored, samples under 75% of the normal clock dropped; until {} samples with under {}% noise, or {} "
      "ms. "
      "Copies and OpenBLAS by the host's clock, with warm caches.",
      SampleSeries::convergenceCount, 100 * SampleSeries::convergenceThreshold, milliseconds);
}

std::string formatTitle(const ResolvedCase& resolved, const Sweep& sweep) {
  std::vector<std::string> parts{std::string(trimWhitespace(resolved.source.mean))};
  if (const Call* call = resolved.program.findLastCall(); call != nullptr && sweep.axis != Sweep::Axis::precision)
    parts[0] += " in " + getPrecisionName(*call);
  for (const auto& [size, text] : resolved.source.sizes)
    if (sweep.axis != Sweep::Axis::size || !std::ranges::contains(sweep.targets, size))
      parts.push_back(fmt::format("{} = {}", size, text));
  return joinStrings(parts, ", ");
}

Case applySize(const Case& base, const std::string& size) {
  const Sweep sweep = parseSweep("size=" + size, base);
  if (sweep.values.size() != 1) throw InputError("the size is {}, but must be one number", size);
  return applySweepValue(base, sweep, sweep.values[0]);
}

/// FLOP/s or bytes per second of `routine` with every size set to `size`.
double measurePeakRate(Device& device, const char* routine, const std::string& precision, Index size,
                       const TaskContext& task) {
  constexpr double samplingMs = 20;
  const Case base = applySize(applyOperation({}, findOperationByName(routine), Order::col), std::to_string(size));
  const ResolvedCasePtr resolved = resolveCase(applySweepValue(base, {Sweep::Axis::precision}, precision));
  const Call& call = resolved->program.steps.back().getCall();
  const OperationCount operationCount = countOperations(*resolved, analyzeAccesses(*resolved, task));
  return 1e9 * computeGigaRate(call.getFamily().level == 3 ? operationCount.flops : operationCount.bytes,
                               timeWithoutData(call, device, samplingMs, task));
}

}  // namespace

RooflinePeaks measureRooflinePeaks(Device& device, const std::vector<std::string>& precisions,
                                   const TaskContext& task) {
  constexpr double largeGemmThreshold = 1e14;
  const Index elementCount = std::min(Index{1} << 27, device.getInfo().memoryBytes / 64);
  RooflinePeaks peaks{measurePeakRate(device, "dot", "f64", elementCount, task)};
  for (std::string precision : precisions) {
    if (precision.starts_with('c')) precision.erase(0, 1);  // Same hardware units as real types.
    if (!std::ranges::contains(getPrecisionNames(), precision) ||
        std::ranges::contains(peaks.flopsPerSecond, precision, &std::pair<std::string, double>::first))
      continue;
    double rate = measurePeakRate(device, "gemm", precision, 4096, task);
    if (rate > largeGemmThreshold) rate = std::max(rate, measurePeakRate(device, "gemm", precision, 8192, task));
    peaks.flopsPerSecond.emplace_back(precision, rate);
  }
  return peaks;
}

BenchmarkResult runBench(const Case& source, Device& device, const BenchOptions& options, const TaskContext& task) {
  constexpr double maxCpuCallMs = 1000, assumedFlopsPerThreadMs = 1e7;
  Case base = makeSweepBase(source);
  if (!trimWhitespace(options.size).empty()) base = applySize(base, options.size);
  const Sweep sweep = parseSweep(options.sweep, base);
  BenchmarkResult benchmark{.title = formatTitle(*resolveCase(base), sweep),
                            .caseText = formatCase(base),
                            .sweep = sweep.toString(),
                            .device = device.getInfo(),
                            .cpu = options.timeCpu ? describeCpu() : "",
                            .method = formatMethod(device.getInfo(), options.milliseconds)};
  MeasureOptions measureOptions{options.milliseconds,
                                options.timeCpu ? maxCpuCallMs * assumedFlopsPerThreadMs * getThreadCount() : 0};
  std::optional<Matrix> reference;
  if (sweep.axis == Sweep::Axis::precision) reference = computeUnroundedReference(base, task);

  std::vector<std::string> precisions;
  for (const std::string& value : sweep.values) {
    task.beginStage("Timing");
    BenchmarkPoint point;
    try {
      const Measurement measurement =
          measureCase(resolveCase(applySweepValue(base, sweep, value)), device, measureOptions, task);
      point = measurement.point;
      if (reference && measurement.result.bytes) point.errors = computeErrorMap(measurement.result, *reference, task);
    } catch (const InputError& error) {
      if (sweep.axis == Sweep::Axis::none) throw;
      point.note = error.what();
    } catch (const DeviceError& error) {
      if (sweep.axis == Sweep::Axis::none) throw;
      point.note = error.what();
    }
    point.value = value;
    if (point.cpu.median > 0)
      measureOptions.maxCpuFlops =
          std::max(measureOptions.maxCpuFlops, maxCpuCallMs * point.operationCount.flops / point.cpu.median);
    benchmark.points.push_back(std::move(point));
    if (const BenchmarkPoint& added = benchmark.points.back();
        added.isTimed() && !findIdenticalNativePoint(benchmark.points, added))
      precisions.push_back(added.precision);
    if (options.onPoint) options.onPoint(benchmark);
  }
  if (options.measurePeaks && !precisions.empty()) {
    task.beginStage("Measuring the roofline peaks");
    benchmark.peaks = measureRooflinePeaks(device, precisions, task);
  }
  return benchmark;
}

Case makePointCase(const BenchmarkResult& benchmark, std::size_t pointIndex) {
  const Case base = parseCase(benchmark.caseText);
  return applySweepValue(base, parseSweep(benchmark.sweep, base), benchmark.points.at(pointIndex).value);
}

bool isBenchmarkOfCase(const BenchmarkResult& benchmark, const Case& source) {
  const auto evaluateOrFalse = [](const auto& predicate) {
    try {
      return predicate();
    } catch (const InputError&) {
      return false;
    }
  };
  return evaluateOrFalse([&] {
    const Case base = parseCase(benchmark.caseText);
    const std::string text = formatCase(makeSweepBase(source));
    const Sweep sweep = parseSweep(benchmark.sweep, base);
    return text == formatCase(base) || std::ranges::any_of(sweep.values, [&](const std::string& value) {
             return evaluateOrFalse([&] { return text == formatCase(applySweepValue(base, sweep, value)); });
           });
  });
}

}  // namespace blascope

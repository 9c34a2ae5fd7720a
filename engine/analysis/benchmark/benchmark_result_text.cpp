#include <fmt/core.h>

#include <algorithm>

#include "engine/analysis/benchmark/benchmark_result_file.h"
#include "engine/analysis/benchmark/conclusion.h"
#include "engine/core/base/text.h"
#include "engine/math/expression/size_expression.h"

// Formats a benchmark result as CSV and as a table.
namespace blascope {
namespace {

/// A spreadsheet would evaluate text that starts like a formula, so such text is prefixed with a quote.
std::string escapeCsv(std::string_view text) {
  if (parseIntegerLiteral(std::string(text))) return std::string(text);
  std::string quoted = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
  for (const char character : text) quoted.append(character == '"' ? 2 : 1, character);
  return quoted + '"';
}

std::vector<std::pair<std::string, std::string>> makeCsvColumns(const BenchmarkResult& benchmark,
                                                                const BenchmarkPoint& point) {
  const auto formatOptional = [](double value, bool isKnown) { return isKnown ? fmt::format("{:.6g}", value) : ""; };
  const auto formatPositive = [&](double value) { return formatOptional(value, value > 0); };
  const Samples& gpu = point.gpu;
  const ErrorMap errors = point.errors.value_or(ErrorMap{});
  return {
      {"axis", escapeCsv(benchmark.getAxisName())},
      {"value", escapeCsv(point.value)},
      {"routine", escapeCsv(point.routine)},
      {"precision", escapeCsv(point.precision)},
      {"check", std::string(getName(point.check))},
      {"median_ms", formatPositive(gpu.cold.median)},
      {"p10_ms", formatPositive(gpu.cold.p10)},
      {"p90_ms", formatPositive(gpu.cold.p90)},
      {"noise", formatOptional(gpu.cold.relativeStdDev, point.isTimed())},
      {"samples", std::to_string(gpu.cold.count)},
      {"throttled_samples", std::to_string(gpu.throttledCount)},
      {"stream_held", formatOptional(gpu.streamBlocked ? 1 : 0, point.isTimed())},
      {"back_to_back_ms", formatPositive(gpu.backToBack)},
      {"flops", fmt::format("{:.0f}", point.operationCount.flops)},
      {"bytes", fmt::format("{:.0f}", point.operationCount.bytes)},
      {"gflop_per_s", formatOptional(computeGigaRate(point.operationCount.flops, gpu.cold.median), point.isTimed())},
      {"gb_per_s", formatOptional(computeGigaRate(point.operationCount.bytes, gpu.cold.median), point.isTimed())},
      {"upload_pinned_ms", formatPositive(gpu.pinned.upload)},
      {"download_pinned_ms", formatPositive(gpu.pinned.download)},
      {"upload_pageable_ms", formatPositive(gpu.pageable.upload)},
      {"download_pageable_ms", formatPositive(gpu.pageable.download)},
      {"cpu_ms", formatPositive(point.cpu.median)},
      {"rms_error", formatOptional(errors.rmsError, point.errors.has_value())},
      {"largest_error", formatOptional(errors.maxError, point.errors.has_value())},
      {"note", escapeCsv(point.note)},
      {"device", escapeCsv(benchmark.device.name)},
      {"driver", escapeCsv(benchmark.device.isGpu ? benchmark.device.detail : "")},
      {"overrides", escapeCsv(joinStrings(benchmark.device.overrides, " "))},
      {"cpu", escapeCsv(benchmark.cpu)},
      {"method", escapeCsv(benchmark.method)}};
}

std::string formatTableRow(const BenchmarkResult& benchmark, const BenchmarkPoint& point) {
  if (point.check == BenchmarkPoint::CheckStatus::failed)
    return fmt::format("{:>12}  failed: {}\n", point.value, point.note);
  const auto formatPositive = [](double value) { return value > 0 ? formatTime(value) : "-"; };
  const auto formatAmountRate = [&](double amount) {
    return point.isTimed() ? formatRate(computeGigaRate(amount, point.gpu.cold.median)) : "-";
  };
  const auto formatTimeWithCopies = [&](const CopyTimes& copies) {
    return formatPositive(copies.download > 0 ? point.getTimeWithCopies(copies) : 0);
  };
  std::string statusText = point.check == BenchmarkPoint::CheckStatus::mismatch ? "MISMATCH: " + point.note
                                                                                : std::string(getName(point.check));
  if (point.errors) statusText += ", relative RMS error " + formatApproximate(point.errors->rmsError);
  if (findIdenticalNativePoint(benchmark.points, point)) statusText += ", not emulated";
  return fmt::format("{:>12}{:>10}{:>7}{:>10}{:>11}{:>7}{:>10}{:>10}{:>10}  {}\n", point.value,
                     formatPositive(point.gpu.cold.median),
                     point.isTimed() ? fmt::format("{:.1f}%", 100 * point.gpu.cold.relativeStdDev) : "-",
                     formatPositive(point.gpu.backToBack), formatAmountRate(point.operationCount.flops),
                     formatAmountRate(point.operationCount.bytes), formatTimeWithCopies(point.gpu.pinned),
                     formatTimeWithCopies(point.gpu.pageable), formatPositive(point.cpu.median), statusText);
}

}  // namespace

std::string formatBenchmarkCsv(const BenchmarkResult& benchmark) {
  std::vector<std::string> fields;
  for (const auto& column : makeCsvColumns(benchmark, {})) fields.push_back(column.first);
  std::string text = joinStrings(fields, ",") + '\n';
  for (const BenchmarkPoint& point : benchmark.points) {
    fields.clear();
    for (const auto& column : makeCsvColumns(benchmark, point)) fields.push_back(column.second);
    text += joinStrings(fields, ",") + '\n';
  }
  return text;
}

std::string formatBenchmarkTable(const BenchmarkResult& benchmark) {
  std::string text = fmt::format("{}\n{} ({})\n", benchmark.title, benchmark.device.name, benchmark.device.detail);
  if (!benchmark.cpu.empty()) text += fmt::format("CPU: {}\n", benchmark.cpu);
  text += fmt::format("\n{:>12}{:>10}{:>7}{:>10}{:>11}{:>7}{:>10}{:>10}{:>10}  check\n", benchmark.getAxisName(),
                      "GPU, cold", "noise", "in a loop", "GFLOP/s", "GB/s", "+pinned", "+pageable", "CPU");
  for (const BenchmarkPoint& point : benchmark.points) text += formatTableRow(benchmark, point);
  text += '\n';
  for (const std::string& sentence : {formatConclusion(benchmark), formatCrossover(benchmark)})
    if (!sentence.empty()) text += sentence + '\n';
  if (const auto timedPoint = std::ranges::find_if(benchmark.points, &BenchmarkPoint::isTimed);
      timedPoint != benchmark.points.end())
    text += fmt::format("One-time costs: the context {}, cublasCreate {}, the first call {}.\n",
                        formatTime(timedPoint->gpu.startup.context), formatTime(timedPoint->gpu.startup.handle),
                        formatTime(timedPoint->gpu.startup.firstCall));
  if (benchmark.peaks.bytesPerSecond > 0) {
    text += fmt::format("Measured peaks: {} GB/s", formatRate(benchmark.peaks.bytesPerSecond / 1e9));
    for (const auto& [precision, rate] : benchmark.peaks.flopsPerSecond)
      text += fmt::format("; {} GFLOP/s in {}", formatRate(rate / 1e9), precision);
    text += ".\n";
  }
  return text;
}

}  // namespace blascope

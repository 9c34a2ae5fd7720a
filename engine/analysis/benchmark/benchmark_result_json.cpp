#include <nlohmann/json.hpp>

#include "engine/analysis/benchmark/benchmark_result_file.h"
#include "engine/analysis/benchmark/sweep.h"
#include "engine/core/base/error.h"
#include "engine/core/base/text.h"

namespace blascope {
namespace {

using Json = nlohmann::ordered_json;
constexpr int benchmarkFormatVersion = 1;

/// Writes fields to `json` if `Writing`, and otherwise reads them, so both directions share one key list.
template <bool Writing>
struct JsonArchive {
  Json& json;

  template <class Value>
  void operator()(const char* key, Value& value) const {
    if constexpr (Writing)
      json[key] = value;
    else
      json.at(key).get_to(value);
  }
  /// Writes six digits, which exceeds the timers' precision. JSON has no infinity, so null represents it.
  void operator()(const char* key, double& value) const {
    if constexpr (Writing)
      json[key] = std::isfinite(value) ? Json::parse(fmt::format("{:.6g}", value)) : Json();
    else
      value = json.at(key).is_null() ? std::numeric_limits<double>::infinity() : json.at(key).get<double>();
  }
  void serializeExact(const char* key, double& value) const { operator()<double>(key, value); }
  JsonArchive getChild(const char* key) const { return {Writing ? json[key] : json.at(key)}; }
  /// Whether the optional `key` is present.
  bool hasKey(const char* key, bool isWritten) const { return Writing ? isWritten : json.contains(key); }
};

template <bool Writing>
void serializeStatistics(const JsonArchive<Writing>& archive, TimingStatistics& statistics) {
  archive("median_ms", statistics.median);
  archive("p10_ms", statistics.p10);
  archive("p90_ms", statistics.p90);
  archive("noise", statistics.relativeStdDev);
  archive("samples", statistics.count);
}

template <bool Writing>
void serializeGpuSamples(const JsonArchive<Writing>& archive, Samples& gpu) {
  serializeStatistics(archive, gpu.cold);
  archive("back_to_back_ms", gpu.backToBack);
  archive("stream_held", gpu.streamBlocked);
  archive("throttled_samples", gpu.throttledCount);
  archive("clock_mhz", gpu.clockMhz);
  archive("upload_pinned_ms", gpu.pinned.upload);
  archive("download_pinned_ms", gpu.pinned.download);
  archive("upload_pageable_ms", gpu.pageable.upload);
  archive("download_pageable_ms", gpu.pageable.download);
  archive("context_ms", gpu.startup.context);
  archive("handle_ms", gpu.startup.handle);
  archive("first_call_ms", gpu.startup.firstCall);
}

template <bool Writing>
void serializePoint(const JsonArchive<Writing>& archive, BenchmarkPoint& point) {
  archive("value", point.value);
  archive("routine", point.routine);
  archive("precision", point.precision);
  std::string check(getName(point.check));
  archive("check", check);
  for (const BenchmarkPoint::CheckStatus status :
       {BenchmarkPoint::CheckStatus::match, BenchmarkPoint::CheckStatus::sampled,
        BenchmarkPoint::CheckStatus::mismatch})
    if (getName(status) == check) point.check = status;
  archive("note", point.note);
  archive.serializeExact("flops", point.operationCount.flops);
  archive.serializeExact("bytes", point.operationCount.bytes);
  if (archive.hasKey("gpu", point.isTimed())) serializeGpuSamples(archive.getChild("gpu"), point.gpu);
  if (archive.hasKey("cpu", point.cpu.count > 0)) serializeStatistics(archive.getChild("cpu"), point.cpu);
  if (!archive.hasKey("errors", point.errors.has_value())) return;
  ErrorMap& errors = point.errors ? *point.errors : point.errors.emplace();
  const JsonArchive<Writing> errorArchive = archive.getChild("errors");
  errorArchive("rms", errors.rmsError);
  errorArchive("largest", errors.maxError);
  errorArchive("histogram", errors.histogram);
  errorArchive("rows", errors.rows);
  errorArchive("cols", errors.cols);
  errorArchive("worst", errors.maxLevels);
  if (std::min(errors.rows, errors.cols) < 0 || std::max(errors.rows, errors.cols) > ErrorMap::maxSide ||
      errors.rows * errors.cols != std::ssize(errors.maxLevels) || errors.histogram.size() != ErrorMap::levelCount)
    throw InputError("the benchmark result has an error map of the wrong size");
}

template <bool Writing>
void serializeHeader(const JsonArchive<Writing>& archive, BenchmarkResult& benchmark) {
  int format = benchmarkFormatVersion;
  archive("format", format);
  if (format != benchmarkFormatVersion)
    throw InputError("the benchmark result has format {}, which needs a newer Blascope", format);
  archive("title", benchmark.title);
  archive("case", benchmark.caseText);
  archive("sweep", benchmark.sweep);
  std::string kind = benchmark.device.isGpu ? "gpu" : "cpu";
  archive.getChild("device")("kind", kind);
  benchmark.device.isGpu = kind == "gpu";
  archive.getChild("device")("name", benchmark.device.name);
  archive.getChild("device")("driver", benchmark.device.detail);
  archive.getChild("device")("overrides", benchmark.device.overrides);
  archive("cpu", benchmark.cpu);
  archive("method", benchmark.method);
  archive.getChild("ceilings")("bytes_per_second", benchmark.peaks.bytesPerSecond);
  archive.getChild("ceilings")("flops_per_second", benchmark.peaks.flopsPerSecond);
}

std::string formatCompactJson(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace

std::string formatBenchmarkJson(const BenchmarkResult& benchmark) {
  BenchmarkResult copy = benchmark;
  Json header;
  serializeHeader(JsonArchive<true>{header}, copy);
  std::string text = "{\n";
  for (const auto& item : header.items())
    text += fmt::format("  \"{}\": {},\n", item.key(), formatCompactJson(item.value()));
  std::vector<std::string> lines;
  for (BenchmarkPoint& point : copy.points) {
    Json json;
    serializePoint(JsonArchive<true>{json}, point);
    lines.push_back(formatCompactJson(json));
  }
  return fmt::format("{}  \"points\": [\n    {}\n  ]\n}}\n", text, joinStrings(lines, ",\n    "));
}

BenchmarkResult parseBenchmarkJson(std::string_view json) {
  try {
    const auto limitDepth = [](int depth, Json::parse_event_t, Json&) {
      if (depth > 8) throw InputError("the benchmark result is nested too deeply");
      return true;
    };
    Json root = Json::parse(json, limitDepth);
    BenchmarkResult benchmark;
    serializeHeader(JsonArchive<false>{root}, benchmark);
    if (std::ssize(root.at("points")) > Sweep::maxPoints)
      throw InputError("the benchmark result has over {} points", Sweep::maxPoints);
    for (Json& pointJson : root.at("points")) {
      BenchmarkPoint& point = benchmark.points.emplace_back();
      serializePoint(JsonArchive<false>{pointJson}, point);
      if (point.isTimed() && !benchmark.device.isGpu) throw InputError("the benchmark result has GPU times but no GPU");
    }
    return benchmark;
  } catch (const Json::exception& error) {
    throw InputError("this is not a benchmark result: {}", error.what());
  }
}

}  // namespace blascope

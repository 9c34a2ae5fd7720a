#pragma once

#include "engine/analysis/benchmark/benchmark_result.h"

namespace blascope {

/// One point per line.
std::string formatBenchmarkJson(const BenchmarkResult& benchmark);
/// Throws InputError.
BenchmarkResult parseBenchmarkJson(std::string_view json);

/// Every row names the device, driver and method, so that files can be concatenated.
std::string formatBenchmarkCsv(const BenchmarkResult& benchmark);
/// Formats `benchmark` as a text table for a terminal.
std::string formatBenchmarkTable(const BenchmarkResult& benchmark);

}  // namespace blascope

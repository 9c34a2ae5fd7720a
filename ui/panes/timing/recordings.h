#pragma once

#include <QStringList>

#include "engine/analysis/benchmark/benchmark_result.h"

namespace blascope {

/// The names of the benchmark results that are bundled with the program.
QStringList listBundledBenchmarks();

/// Parses `text`, a case's `recording`: JSON, or a name from listBundledBenchmarks(). Throws InputError.
BenchmarkResult loadBenchmarkResult(const std::string& text);

}  // namespace blascope

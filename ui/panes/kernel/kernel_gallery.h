#pragma once

#include <functional>

#include "engine/analysis/benchmark/benchmark_result.h"
#include "engine/model/case/case.h"

class QMenu;

namespace blascope {

/// Lists the kernels that demonstrate a mistake or an idiom, then the fast ones, when `menu` is first shown.
void fillKernelMenu(QMenu* menu, const std::function<void(const Case&)>& onSelected);

/// The bundled results that `blascope race` measured on a GPU.
BenchmarkResult loadRecordedBenchmark();

}  // namespace blascope

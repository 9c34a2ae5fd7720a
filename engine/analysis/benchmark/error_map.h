#pragma once

#include "engine/analysis/benchmark/benchmark_result.h"

namespace blascope {

/// The first assignment of the expected formula, computed in double precision from unrounded inputs.
Matrix computeUnroundedReference(const Case& source, const TaskContext& task);

/// All batch entries share one map.
ErrorMap computeErrorMap(const Matrix& result, const Matrix& reference, const TaskContext& task);

}  // namespace blascope

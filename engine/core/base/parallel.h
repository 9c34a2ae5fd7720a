#pragma once

#include <functional>

#include "engine/core/base/index.h"

namespace blascope {

int getThreadCount();

/// Runs task(0) … task(count - 1) on all cores. An exception cancels the remaining tasks and propagates to the caller.
void parallelFor(Index count, const std::function<void(Index)>& task);

/// Like parallelFor(), for short, latency-sensitive work: starts dedicated threads if the pool is busy.
void urgentParallelFor(Index count, const std::function<void(Index)>& task);

}  // namespace blascope

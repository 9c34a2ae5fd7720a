#include "engine/core/base/parallel.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <memory>
#include <vector>

namespace blascope {

namespace {

std::atomic<int> activeLoopCount = 0;

void runParallelLoop(Index count, const std::function<void(Index)>& task, bool useDedicatedThreads) {
  if (count <= 0) return;
  if (count == 1) return task(0);
  std::atomic<Index> nextIndex = 0;
  const auto runTasks = [&] {
    try {
      for (Index index = nextIndex++; index < count; index = nextIndex++) task(index);
    } catch (...) {
      nextIndex = count;
      throw;
    }
  };
  const auto workerCount = static_cast<int>(std::min<Index>(count, getThreadCount()));
#ifdef __SANITIZE_THREAD__  // ThreadSanitizer cannot see the synchronisation inside a prebuilt TBB.
  useDedicatedThreads = true;
#endif
  if (useDedicatedThreads) {
    constexpr int maxThreadCount = 8;
    std::vector<std::future<void>> futures;
    for (int worker = 1; worker < std::min(workerCount, maxThreadCount); ++worker)
      futures.push_back(std::async(std::launch::async, runTasks));
    runTasks();
    for (auto& future : futures) future.get();
    return;
  }
  const auto decrementCount = [](std::atomic<int>* counter) { --*counter; };
  const std::unique_ptr<std::atomic<int>, decltype(decrementCount)> loopGuard((++activeLoopCount, &activeLoopCount));
  // Isolation prevents a waiting thread from running its caller's other tasks, which may need a lock it holds.
  tbb::this_task_arena::isolate(
      [&] { tbb::parallel_for(0, workerCount, [&](int) { runTasks(); }, tbb::simple_partitioner()); });
}

}  // namespace

int getThreadCount() { return tbb::this_task_arena::max_concurrency(); }

void parallelFor(Index count, const std::function<void(Index)>& task) { runParallelLoop(count, task, false); }

void urgentParallelFor(Index count, const std::function<void(Index)>& task) {
  runParallelLoop(count, task, activeLoopCount > 0);
}

}  // namespace blascope

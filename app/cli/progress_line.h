#pragma once

#include <mutex>

#include "engine/core/base/stopwatch.h"
#include "engine/core/base/task_context.h"

namespace blascope {

/// Shows the progress of a task that takes over a second, if standard error is a terminal. The destructor erases it.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  TaskContext& getTask() { return task_; }

 private:
  void showProgress(std::string_view stage, double fraction);

  TaskContext task_;
  Stopwatch stopwatch_;
  std::mutex mutex_;
  double nextUpdateMs_ = 1000;
  bool isVisible_ = false;
};

}  // namespace blascope

#pragma once

#include <QObject>
#include <functional>

#include "engine/analysis/inspect/kernel_trace.h"

namespace blascope {

/// Replays blocks of an outcome's launches on a background thread, one job at a time.
class KernelReplayer : public QObject {
 public:
  /// Runs on the background thread, and returns the callback to run on the GUI thread.
  using Job = std::function<std::function<void()>(inspect::KernelTracer&, const TaskContext&)>;
  using ErrorHandler = std::function<void(const QString&)>;

  ~KernelReplayer() override { cancel(); }

  /// Runs `job` after the one in progress, in place of any that is waiting.
  void post(CheckResultPtr outcome, Job job, ErrorHandler onError);
  /// Stops the job in progress and drops the one that is waiting. Neither calls back.
  void cancel();
  /// Cancels, and releases the outcome.
  void reset();

 private:
  struct Request {
    Job job;
    ErrorHandler onError;
  };
  void startPendingRequest();

  CheckResultPtr outcome_;
  std::shared_ptr<inspect::KernelTracer> tracer_;
  std::optional<Request> pendingRequest_;
  std::shared_ptr<TaskContext> task_;  ///< Null unless a job is in progress.
};

}  // namespace blascope

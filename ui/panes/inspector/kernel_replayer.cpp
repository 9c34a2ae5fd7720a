#include "ui/panes/inspector/kernel_replayer.h"

#include "ui/core/background.h"

namespace blascope {

void KernelReplayer::post(CheckResultPtr outcome, Job job, ErrorHandler onError) {
  if (outcome != outcome_) {
    cancel();
    outcome_ = std::move(outcome);
    tracer_ = std::make_shared<inspect::KernelTracer>(outcome_);
  }
  pendingRequest_ = {std::move(job), std::move(onError)};
  startPendingRequest();
}

void KernelReplayer::cancel() {
  pendingRequest_.reset();
  if (task_) task_->abort();
}

void KernelReplayer::reset() {
  cancel();
  outcome_.reset();
  tracer_.reset();
}

void KernelReplayer::startPendingRequest() {
  if (task_ || !pendingRequest_) return;
  const auto [job, onError] = *std::exchange(pendingRequest_, std::nullopt);
  task_ = std::make_shared<TaskContext>();
  const auto finishJob = [this](const std::function<void()>& callback) {
    if (!std::exchange(task_, nullptr)->isStopped()) callback();
    startPendingRequest();
  };
  runInBackground(
      this,
      [job, finishJob, tracer = tracer_, task = task_] { return std::bind_front(finishJob, job(*tracer, *task)); },
      [onError, finishJob](const QString& message) { finishJob([&] { onError(message); }); });
}

}  // namespace blascope

#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <string_view>
#include <utility>

namespace blascope {

struct Cancelled : std::exception {
  const char* what() const noexcept override { return "cancelled"; }
};

/// Lets a long task report progress and be cancelled from another thread.
class TaskContext {
 public:
  /// Called from any thread. `fraction` is in [0, 1] and resets with each stage.
  using Listener = std::function<void(std::string_view stage, double fraction)>;

  TaskContext() = default;
  explicit TaskContext(Listener listener) : listener_(std::move(listener)) {}

  /// For a newer request: CPU work stops, and the GPU finishes its call, which avoids a worker restart.
  void supersede() { stopped_ = true; }
  /// For cancellation by the user: everything stops, including the worker.
  void abort() { aborted_ = stopped_ = true; }

  bool isStopped() const { return stopped_; }
  bool isAborted() const { return aborted_; }
  void throwIfStopped() const {
    if (stopped_) throw Cancelled();
  }

  /// `name` must be a string literal.
  void beginStage(const char* name) const {
    stage_ = name;
    reportProgress(0);
  }
  void reportProgress(double fraction) const {
    throwIfStopped();
    if (listener_) listener_(stage_.load(), fraction);
  }

 private:
  Listener listener_;
  mutable std::atomic<const char*> stage_ = "";
  std::atomic<bool> stopped_ = false;
  std::atomic<bool> aborted_ = false;
};

}  // namespace blascope

#pragma once

#include <functional>
#include <memory>
#include <variant>

#include "engine/analysis/diagnose/diagnosis.h"
#include "engine/analysis/synthesis/call_form.h"

namespace blascope {

/// A request's sequence number. An event older than the last posted generation is stale.
using Generation = Index;

namespace event {
/// Belongs to no request: its generation is 0.
struct DeviceOpened {
  DeviceInfo info;
};
struct Progress {
  std::string stage;
  double fraction;
};
struct Resolved {
  ResolvedCasePtr resolved;
  std::vector<CallForm> forms;
};
/// Any provisional results come before the final one.
struct Checked {
  CheckResultPtr outcome;
};
struct Diagnosed {
  CheckResultPtr outcome;
  DiagnosisPtr diagnosis;
};
/// Every request that starts ends with exactly one `Ended` event.
struct Ended {
  enum class Reason { done, cancelled, invalidInput, deviceFailed };
  Reason reason = Reason::done;
  std::string message;
};
}  // namespace event

using Event =
    std::variant<event::DeviceOpened, event::Progress, event::Resolved, event::Checked, event::Diagnosed, event::Ended>;

/// The engine thread. It owns the device, and no method waits for it.
class EngineThread {
 public:
  /// Called on the engine's threads, one call at a time.
  using Listener = std::function<void(Generation, Event)>;

  EngineThread(const DeviceChoice& device, Listener listener);
  /// Cancels the running request and joins the thread.
  ~EngineThread();

  struct Options {
    bool shouldRun = true;  ///< If false, stops after `Resolved`.
    UninitializedFill uninitializedFill = UninitializedFill::poison;
    bool isKernelTrusted = true;  ///< If false, launches that a GPU would run stop after Resolved.
  };
  /// Queues `source`, and discards or stops every earlier case and task.
  Generation postCase(Case source, Options options);

  /// Other work that needs the device, such as a sweep. It runs after the case, and replaces an earlier task. It has a
  /// separate checker, and reports Progress and Ended under its own generation.
  using Task = std::function<void(Checker&, const TaskContext&)>;
  Generation postTask(Task callback);

  /// Enables previews of large cases, and tells the running case and later ones what to compute first.
  void setVisibleRegion(const VisibleRegion& region);

  /// Stops everything, restarting the worker if it is busy.
  void cancel();
  /// Stops the running request, and switches to `device` before the next one.
  void selectDevice(const DeviceChoice& device);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace blascope

#pragma once

#include <thread>

#include "engine/analysis/check/checker.h"
#include "engine/device/preview_request.h"
#include "engine/math/reference/focused_evaluator.h"

namespace blascope {

/// Publishes samples of the visible region while a large check runs. It only reads the check's data, so a preview
/// cannot affect a verdict.
class Previewer {
 public:
  /// True if `options` asks for previews, and the case is large and has one output that can be sampled. `outcome` needs
  /// only its case, device and trace, here and in the constructor.
  static bool isApplicable(const CheckResult& outcome, const CheckOptions& options);

  /// `nanStatus` is that of CompareRules.
  Previewer(CheckResult outcome, const CheckOptions& options, ElementStatus nanStatus);
  ~Previewer();

  /// Has `device` generate the fills, run the calls of `request` and reduce the result, if it can do so.
  /// `getInitialBuffer` supplies the operands that it cannot generate.
  void sampleOnDevice(Device& device, RunRequest request,
                      const std::function<ConstHostBufferPtr(int operand)>& getInitialBuffer, const TaskContext& task);

  /// Takes the inputs and initial buffers of `outcome`. Call it before followVisibleRegion().
  void setInputs(const CheckResult& outcome);
  /// Samples on the host, now and whenever the visible region changes, until destruction.
  void followVisibleRegion(const TaskContext& task);
  /// Supplies the output buffer of a GPU's run. Thread-safe.
  void setResult(ConstHostBufferPtr bytes, const Tolerance& tolerance);

  /// Evaluates the reference, nearest to the visible region first.
  FocusedEvaluator& getEvaluator() { return evaluator_; }

 private:
  Rect getVisibleRect() const;
  void sampleOnHost(const TaskContext& task);
  void publishSamples(const SampleRequest& request, ConstHostBufferPtr bytes, const Tolerance& tolerance,
                      const TaskContext& task);
  void publishOutcome() const;

  CheckResult outcome_;  ///< The last preview.
  const CheckOptions& options_;
  const ElementStatus nanStatus_;
  const Assignment assignment_;
  const View& outputView_;
  bool hasUsedChecksums_ = false;
  FocusedEvaluator evaluator_;

  std::mutex mutex_;  ///< Guards the members in this group.
  ConstHostBufferPtr resultBytes_;
  Tolerance tolerance_;

  TaskContext threadTask_;
  std::jthread thread_;
};

}  // namespace blascope

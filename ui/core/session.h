#pragma once

#include <QObject>
#include <QTimer>

#include "engine/api/engine_thread.h"
#include "ui/core/callback_queue.h"
#include "ui/core/document.h"

namespace blascope {

/// One element of getOutcome()->outputs[output].
struct OutputElement {
  int output = 0;
  ElementIndex element;
  bool operator==(const OutputElement&) const = default;
};

/// Runs the document's case after each edit, and holds the results and the user's selection in them. It lives on the
/// GUI thread, and never blocks.
class Session : public QObject {
  Q_OBJECT
 public:
  enum class State { running, done, notRun, cancelled, badInput, deviceFailed };

  Session(Document& document, const DeviceChoice& device);
  ~Session() override;

  Document& getDocument() const { return document_; }

  // Each of these is the latest value, possibly from an earlier edit, and is null or empty before the first.
  const ResolvedCasePtr& getResolvedCase() const { return resolved_; }
  const std::vector<CallForm>& getForms() const { return forms_; }
  /// May be provisional. Index it with its `resolved` field, which can be older than getResolvedCase().
  const CheckResultPtr& getOutcome() const { return outcome_; }
  /// A preview that is newer than getOutcome(), or else that outcome. Only the Results tab draws previews.
  const CheckResultPtr& getPreviewOrOutcome() const { return preview_ ? preview_ : outcome_; }
  /// The diagnosis of getOutcome(); null until it is available.
  const DiagnosisPtr& getDiagnosis() const { return diagnosis_; }
  const std::optional<DeviceInfo>& getDevice() const { return device_; }

  State getState() const { return state_; }
  /// The cause of `badInput` or `deviceFailed`.
  const QString& getError() const { return error_; }
  bool isResolvedCaseCurrent() const { return isResolvedCaseCurrent_; }
  bool isOutcomeCurrent() const { return isOutcomeCurrent_; }
  /// True while the running case has a preview but no outcome.
  bool isPreviewCurrent() const { return isPreviewCurrent_ && state_ == State::running; }
  /// Whether to grey the outcome out: it is outdated, and no new outcome is imminent.
  bool isStale() const { return !isOutcomeCurrent_ && (state_ != State::running || isSlow_); }

  bool isLive() const { return isLive_; }
  /// If `isEnabled` is false, an edit is resolved, but runs only on run().
  void setLive(bool isEnabled);
  UninitializedFill getUninitializedFill() const { return uninitializedFill_; }
  void setUninitializedFill(UninitializedFill fill);
  const DeviceChoice& getDeviceChoice() const { return deviceChoice_; }
  void selectDevice(const DeviceChoice& choice);
  /// What a large case samples and computes first.
  void setVisibleRegion(const VisibleRegion& region) { engineThread_->setVisibleRegion(region); }
  /// Runs the case on the user's request, which also trusts a kernel loaded from a file.
  void run();
  /// Stops the case and any task.
  void cancel();

  /// Runs `task` on the engine thread, after the case. An edit or a later task cancels it. Emits taskEnded().
  Generation postTask(EngineThread::Task task);
  bool isTaskRunning() const { return taskGeneration_ != 0; }
  /// The queue through which a task posts callbacks to the GUI thread.
  CallbackQueue& getCallbackQueue() { return callbackQueue_; }

  /// True once the case or a task has run long enough to show a progress bar.
  bool isSlow() const { return isSlow_; }
  const event::Progress& getProgress() const { return progress_; }

  /// Always within the outputs of getOutcome(), if any is non-empty. It determines the displayed output and batch
  /// index. A new outcome moves it to a mismatch, unless the user has selected it among mismatches.
  const OutputElement& getSelectedElement() const { return selected_; }
  void selectElement(const OutputElement& element);
  void setHoveredElement(const std::optional<ElementIndex>& element);
  /// The element to explain: the hovered one, otherwise the selected one. Empty if there is none.
  std::optional<OutputElement> getFocusedElement() const;

  /// Null if no finding is selected.
  const Finding* getSelectedFinding() const;
  /// `index` is an index into getDiagnosis()->findings, or -1.
  void selectFinding(int index);
  /// True while a demo withholds the cause of a fault, which panes must then not mark.
  bool isDiagnosisConcealed() const { return isDiagnosisConcealed_; }
  void setDiagnosisConcealed(bool isConcealed);
  /// Does nothing unless the current case has a fix.
  void applyFix();

 signals:
  void deviceChanged();
  /// getResolvedCase() and getForms() have changed.
  void resolved();
  void outcomeChanged();
  void previewChanged();
  void diagnosed();
  /// getState(), isStale(), isSlow() or isTaskRunning() may have changed.
  void stateChanged();
  void optionsChanged();
  void progressChanged();
  /// Emitted once for each postTask(), even if the task never started.
  void taskEnded(blascope::Generation task, const blascope::event::Ended& end);
  /// getSelectedElement() or getFocusedElement() has changed.
  void elementChanged();
  void findingChanged();
  void concealmentChanged();

 private:
  void postCase(bool shouldRun);
  void handleEvent(Generation generation, const Event& engineEvent);
  void setOutcome(const CheckResultPtr& outcome);
  void setPreview(const CheckResultPtr& preview);
  void finishRequest(const event::Ended& end);
  void endTask(const event::Ended& end);
  void updateState();
  void selectMismatch();
  const Comparison* findMismatchedOutput() const;
  OutputElement clampToOutputs(OutputElement requested) const;

  Document& document_;
  DeviceChoice deviceChoice_;
  std::optional<DeviceInfo> device_;
  ResolvedCasePtr resolved_;
  std::vector<CallForm> forms_;
  CheckResultPtr outcome_, preview_;
  DiagnosisPtr diagnosis_;

  Generation requestGeneration_ = 0, taskGeneration_ = 0;
  State state_ = State::running;
  QString error_;
  bool isResolvedCaseCurrent_ = false, isOutcomeCurrent_ = false, isPreviewCurrent_ = false;
  bool isLive_ = true, isSlow_ = false;
  UninitializedFill uninitializedFill_ = UninitializedFill::poison;
  event::Progress progress_{};
  QTimer slowTimer_;

  OutputElement selected_;
  bool isSelectionPinned_ = false;
  std::optional<ElementIndex> hovered_;
  int findingIndex_ = -1;
  bool isDiagnosisConcealed_ = false;

  CallbackQueue callbackQueue_;
  std::unique_ptr<EngineThread> engineThread_;
};

}  // namespace blascope

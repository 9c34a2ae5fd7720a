#pragma once

#include <QWidget>

#include "engine/analysis/inspect/element_explanation.h"
#include "engine/analysis/inspect/kernel_inputs.h"
#include "ui/core/session.h"
#include "ui/panes/inspector/kernel_replayer.h"

namespace blascope {

/// The explanation of the focused element, optionally restricted to one step and one term. It is computed only when a
/// widget paints, so a hidden pane costs nothing. A kernel's inputs come from a replay on another thread, after which
/// changed() is emitted.
class ElementFocus : public QObject {
  Q_OBJECT
 public:
  static constexpr Index allTerms = -1;

  ElementFocus(Session& session, QObject* parent);

  Session& getSession() const { return session_; }
  /// True if the session is stale, or shows a preview that is newer than the explanation.
  bool isStale() const { return session_.isStale() || session_.isPreviewCurrent(); }
  /// Repaints `widget` when the explanation or isStale() changes, after the frame that shows the heatmaps.
  void connectRepaint(QWidget* widget);
  /// Null before the first outcome.
  const inspect::MemoryReplayPtr& getReplay();

  struct FocusedExplanation {
    inspect::ElementExplanation explanation;
    std::optional<inspect::MemoryReplay::Write> write;  ///< Empty if no call writes the element.
    std::optional<inspect::ElementFormula> actual;
    std::vector<inspect::Region> allExpected;
    std::vector<inspect::Region> expected, read;  ///< Restricted to the selected term, if there is one.
    std::optional<double> tolerance;              ///< Empty until computeTolerance() finishes.
    /// Set if a launch wrote the element, and has been replayed. Restricted like `read`.
    std::shared_ptr<const inspect::KernelInputs> kernelInputs;
    QString kernelNote;  ///< Why `kernelInputs` is null, in a case with launches.

    /// The step that `read` belongs to, or -1.
    int getStep() const { return kernelInputs ? kernelInputs->step : write ? write->step : -1; }
    Index getTermCount() const {
      return std::max(explanation.expectedFormula.getTermCount(), actual ? actual->getTermCount() : 0);
    }
  };
  /// Null if no element is focused.
  const FocusedExplanation* getExplanation();
  /// Synchronous for a short sum. For a long sum it runs on another thread, then emits changed().
  void computeTolerance();

  /// If `step` does not write the element, the last step that does is used.
  void setStep(int step);
  Index getTerm() const { return term_; }
  void setTerm(Index term);

 signals:
  void changed();
  /// isStale() has changed.
  void stalenessChanged();

 private:
  struct TracedElement {
    OutputElement element;
    std::shared_ptr<const inspect::KernelInputs> inputs;
    QString note;
  };

  void invalidate();
  void addKernelInputs(const OutputElement& element, FocusedExplanation& focused);
  void traceElement(const OutputElement& element, const std::vector<inspect::Region>& expectedRegions);

  Session& session_;
  inspect::MemoryReplayPtr replay_;
  std::optional<FocusedExplanation> explanation_;
  KernelReplayer replayer_;
  std::optional<TracedElement> tracedElement_;  ///< The latest request, with its result once that has arrived.
  int step_ = -1;
  int explanationVersion_ = 0;
  bool isComputingTolerance_ = false, wasStale_ = false;
  Index term_ = allTerms;
};

}  // namespace blascope

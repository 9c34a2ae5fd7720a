#pragma once

#include "engine/analysis/inspect/equation.h"
#include "ui/widgets/matrix/matrix_view.h"

namespace blascope {

/// An operand's allocation before the run, through the view of one term. Elements outside the operand are marked.
class AllocationView : public MatrixView {
 public:
  explicit AllocationView(QWidget* parent);

  /// `peak` is as in MatrixContent.
  void showTerm(const CheckResult& outcome, const inspect::EquationTerm& term, double peak);
  /// `overlay` is painted over the marks.
  void setHighlightOverlay(Overlay overlay) { highlightOverlay_ = std::move(overlay); }

 private:
  void paintInvalidElements(QPainter& painter, const Viewport& viewport) const;

  ResolvedOperand storage_;
  bool isInsideOperand_ = true;  ///< If true, no element needs a mark.
  Overlay highlightOverlay_;
};

}  // namespace blascope

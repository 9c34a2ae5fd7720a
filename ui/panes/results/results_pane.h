#pragma once

#include <QWidget>

#include "ui/core/session.h"
#include "ui/panes/results/equation_view.h"
#include "ui/widgets/matrix/view_controls.h"

namespace blascope {

/// The thumbnails of a batch, the equation view and the inspector, linked to the session's selection.
class ResultsPane : public QWidget {
 public:
  explicit ResultsPane(Session& session);

 private:
  void showBatch();
  void showSelection();
  void showFinding();

  Session& session_;
  ElementFocus* focus_;
  EquationView* equationView_;
  MatrixView& view_;
  BatchStrip* batchStrip_ = new BatchStrip;
};

}  // namespace blascope

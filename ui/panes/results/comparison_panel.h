#pragma once

#include <QScrollArea>

#include "ui/core/session.h"
#include "ui/widgets/error_viewer/error_viewer.h"
#include "ui/widgets/label.h"

namespace blascope {

/// The summary of the selected output's comparison, and the controls of the view that shows it.
class ComparisonPanel : public QScrollArea {
 public:
  ComparisonPanel(Session& session, MatrixView* resultsView, QWidget* parent);

  /// Call this after the results view or any of `inputViews` has new content.
  void showComparison(std::vector<MatrixView*> inputViews);

 private:
  void showSummary();
  void showWorstElement();

  Session& session_;
  MatrixView* resultsView_;
  QComboBox* outputs_;
  Label* summary_ = (new Label({}, ColorRole::normal, Label::FontRole::strong))->enableWordWrap();
  QToolButton* worstButton_;
  ErrorViewer* errorViewer_;
};

}  // namespace blascope

#pragma once

#include <QCheckBox>
#include <QWidget>

#include "ui/panes/timing/error_maps.h"
#include "ui/panes/timing/sweep_runs.h"
#include "ui/widgets/label.h"

class QButtonGroup;
class QComboBox;
class QToolButton;

namespace blascope {

class Chart;

/// One view of the sweeps, with what was measured and on which device, and the buttons that change the view.
class SweepFigure : public QWidget {
 public:
  explicit SweepFigure(SweepRuns& runs);

  bool isErrorView() const { return getView() == View::errors; }
  /// Renders the figure without the buttons.
  QPixmap grabImage() const { return panel_->grab(); }
  void updateFigure();

 protected:
  void resizeEvent(QResizeEvent* /*event*/) override { updateFigure(); }

 private:
  enum class View { time, flops, bytes, phases, roofline, errors };

  View getView() const;
  QLayout* makeBar();
  void showChart(const BenchmarkResult& benchmark);
  void showCaptions(const BenchmarkResult& benchmark);

  SweepRuns& runs_;
  QButtonGroup* viewButtons_;
  QCheckBox* logCheckBox_ = new QCheckBox("Log axes");
  QComboBox* point_;
  int selectedPoint_ = -1;  ///< -1 selects the last point.
  QToolButton *pinButton_, *clearPinsButton_;
  QWidget* panel_ = new QWidget;
  Label* title_ = (new Label({}, ColorRole::normal, Label::FontRole::strong))->enableWordWrap();
  Label* conclusion_ = (new Label({}, ColorRole::normal, Label::FontRole::headline))->enableWordWrap();
  Label* originLabel_ = (new Label({}, ColorRole::muted))->enableWordWrap();
  Label* noteLabel_ = (new Label)->enableWordWrap();
  Label* errorLabel_ = (new Label({}, ColorRole::error))->enableWordWrap();
  ErrorMaps* maps_ = new ErrorMaps;
  Chart* chart_;
};

}  // namespace blascope

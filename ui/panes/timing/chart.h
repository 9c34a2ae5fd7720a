#pragma once

#include <QWidget>
#include <functional>
#include <optional>

#include "ui/panes/timing/chart_model.h"

class QCustomPlot;

namespace blascope {

class ChartAnnotations;

/// Draws a ChartModel, and shows each point's values on hover. The arrow keys step through the points, and Enter
/// clicks one.
class Chart : public QWidget {
 public:
  /// `name` is the accessible name.
  explicit Chart(const QString& name, std::function<void(PointRef)> onClicked = {});

  void showModel(ChartModel model);
  const ChartModel& getModel() const { return model_; }

  struct Target {
    QPointF position;
    QString tooltip;
    PointRef ref;
  };
  /// Every bar and point that has a tooltip, with its position in the widget.
  std::vector<Target> getTargets() const;

  const ChartAnnotations& getAnnotations() const { return *annotations_; }

 protected:
  void keyPressEvent(QKeyEvent* event) override;
  void resizeEvent(QResizeEvent* /*event*/) override { showModel(model_); }

 private:
  void addBars();
  void addCurve(const ChartModel::Curve& curve);
  void fitAxes();
  void layOutLegend();
  std::optional<Target> findTargetAt(QPoint position) const;

  QCustomPlot* plot_;
  ChartModel model_;
  ChartAnnotations* annotations_;
  std::function<void(PointRef)> onClicked_;
  int focusedTarget_ = -1;  ///< The index in getTargets() that the keyboard selected.
};

}  // namespace blascope

#pragma once

#include <qcustomplot.h>

#include "ui/panes/timing/chart_model.h"

namespace blascope {

/// Draws a model's crossovers, speed-ups and point labels over its curves. Each label takes the position near its
/// anchor that covers the least data and no earlier label.
class ChartAnnotations : public QCPLayerable {
 public:
  /// `model` must outlive the annotations, which `plot` owns.
  ChartAnnotations(QCustomPlot* plot, const ChartModel& model);

  struct PlacedLabel {
    QString text;
    QRectF rect;
  };
  /// The labels as last drawn.
  const std::vector<PlacedLabel>& getLabels() const { return labels_; }

 protected:
  void applyDefaultAntialiasingHint(QCPPainter* painter) const override { painter->setAntialiasing(true); }
  void draw(QCPPainter* painter) override;

 private:
  QPointF toPixel(QPointF coordinates) const;
  void collectObstacles();
  double computeCost(const QRectF& rect) const;
  /// A label that is not `isRequired` is omitted if it has no free position.
  void drawLabel(QPainter& painter, QPointF anchor, const QString& text, const QColor& color, bool isRequired);
  void drawArrow(QPainter& painter, const ChartModel::Annotation& annotation);

  const ChartModel& model_;
  std::vector<QPointF> obstacles_;  ///< Pixels along every line that is drawn.
  std::vector<PlacedLabel> labels_;
};

}  // namespace blascope

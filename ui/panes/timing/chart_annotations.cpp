#include "ui/panes/timing/chart_annotations.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "ui/core/theme.h"

namespace blascope {
namespace {

/// Exceeds the cost of any position that covers only data.
constexpr double collisionCost = 1e6;

void appendSegment(std::vector<QPointF>& pixels, QPointF from, QPointF to) {
  const int stepCount = static_cast<int>(std::min(QLineF(from, to).length() / 6, 500.0)) + 1;
  for (int step = 0; step <= stepCount; ++step) pixels.push_back(from + (to - from) * step / stepCount);
}

}  // namespace

ChartAnnotations::ChartAnnotations(QCustomPlot* plot, const ChartModel& model)
    : QCPLayerable(plot, "legend"), model_(model) {}

QPointF ChartAnnotations::toPixel(QPointF coordinates) const {
  return {parentPlot()->xAxis->coordToPixel(coordinates.x()), parentPlot()->yAxis->coordToPixel(coordinates.y())};
}

void ChartAnnotations::collectObstacles() {
  obstacles_.clear();
  for (const ChartModel::Curve& curve : model_.curves)
    for (std::size_t i = 0; i < curve.points.size(); ++i) {
      const bool isJoined = i > 0 && curve.style != ChartModel::Curve::Style::dots;
      const ChartModel::DataPoint &from = curve.points[isJoined ? i - 1 : i], &to = curve.points[i];
      appendSegment(obstacles_, toPixel({from.x, from.y}), toPixel({to.x, to.y}));
    }
  for (const ChartModel::Annotation& annotation : model_.annotations)
    appendSegment(obstacles_, toPixel(annotation.from), toPixel(annotation.to));
}

double ChartAnnotations::computeCost(const QRectF& rect) const {
  if (!QRectF(parentPlot()->axisRect()->rect()).contains(rect) ||
      std::ranges::any_of(labels_, [&](const PlacedLabel& label) { return label.rect.intersects(rect); }))
    return collisionCost;
  const QRectF padded = rect.adjusted(-4, -4, 4, 4);
  return 20.0 * std::ranges::count_if(obstacles_, [&](QPointF pixel) { return padded.contains(pixel); });
}

void ChartAnnotations::drawLabel(QPainter& painter, QPointF anchor, const QString& text, const QColor& color,
                                 bool isRequired) {
  const QSizeF size = painter.boundingRect(QRectF(), Qt::AlignCenter, text).size() + QSizeF(6, 0);
  const auto getNearestPoint = [&](const QRectF& rect) {
    return QPointF(std::clamp(anchor.x(), rect.left(), rect.right()),
                   std::clamp(anchor.y(), rect.top(), rect.bottom()));
  };
  QRectF bestRect;
  double bestCost = 2 * collisionCost;
  for (int distance = 7; distance < (isRequired ? 140 : 50); distance += 12)
    for (const QPoint direction : {QPoint(1, 0), {-1, 0}, {0, 1}, {0, -1}, {1, 1}, {-1, -1}, {1, -1}, {-1, 1}}) {
      QRectF rect({}, size);
      rect.moveCenter(anchor + QPointF(direction.x() * (distance + size.width() / 2),
                                       direction.y() * (distance + size.height() / 2)));
      const double cost = computeCost(rect) + QLineF(anchor, getNearestPoint(rect)).length();
      if (cost < bestCost) bestCost = cost, bestRect = rect;
    }
  if (bestCost >= collisionCost && !isRequired) return;
  labels_.push_back({text, bestRect});
  if (const QLineF leader(anchor, getNearestPoint(bestRect)); leader.length() > 14) {
    painter.setPen(QPen(getTheme().muted, 1));
    painter.drawLine(QLineF(leader.pointAt(5 / leader.length()), leader.p2()));
    appendSegment(obstacles_, leader.p1(), leader.p2());
  }
  QColor background = getTheme().surface;
  background.setAlphaF(0.85F);
  painter.fillRect(bestRect, background);
  painter.setPen(color);
  painter.drawText(bestRect, Qt::AlignCenter, text);
}

void ChartAnnotations::drawArrow(QPainter& painter, const ChartModel::Annotation& annotation) {
  const QPointF from = toPixel(annotation.from), to = toPixel(annotation.to), corner(to.x(), from.y());
  painter.setPen(QPen(getTheme().muted, 1, Qt::DashLine));
  painter.drawLine(from, corner);
  const double direction = to.y() > corner.y() ? 1 : -1;
  const QPointF tip = to - QPointF(0, 5 * direction);
  painter.setPen(QPen(getTheme().text, 1.5));
  if (std::abs(to.y() - corner.y()) > 12)
    painter.drawLines(
        QList<QLineF>{{corner, tip}, {tip, tip - QPointF(4, 7 * direction)}, {tip, tip - QPointF(-4, 7 * direction)}});
  appendSegment(obstacles_, corner, to);
  drawLabel(painter, (corner + to) / 2, annotation.text, getTheme().text, true);
}

void ChartAnnotations::draw(QCPPainter* painter) {
  labels_.clear();
  collectObstacles();
  painter->setBrush(Qt::NoBrush);
  painter->setFont(makeBoldFont(parentPlot()->font()));
  for (const ChartModel::Annotation& annotation : model_.annotations) {
    if (annotation.from != annotation.to) {
      drawArrow(*painter, annotation);
      continue;
    }
    painter->setPen(QPen(getTheme().text, 1.5));
    painter->drawEllipse(toPixel(annotation.to), 6, 6);
    drawLabel(*painter, toPixel(annotation.to), annotation.text, getTheme().text, true);
  }
  painter->setFont(parentPlot()->font());
  // The last points are the largest problems, so their labels take precedence.
  for (const ChartModel::Curve& curve : model_.curves)
    for (const ChartModel::DataPoint& point : std::views::reverse(curve.points))
      if (!point.label.isEmpty()) drawLabel(*painter, toPixel({point.x, point.y}), point.label, getTheme().text, false);
}

}  // namespace blascope

#include "ui/widgets/matrix/panel_painting.h"

#include <QPainter>
#include <cmath>

#include "ui/widgets/text_width.h"

namespace blascope {
namespace {

/// Returns the first of 1, 2, 5, 10, 20… whose cells span `pixels`.
Index computeRulerStep(double cellSize, double pixels) {
  for (Index power = 1;; power *= 10)
    for (const Index step : {power, 2 * power, 5 * power})
      if (step * cellSize >= pixels) return step;
}

}  // namespace

void paintColors(QPainter& painter, const Viewport& viewport, const Heatmap& heatmap, int panel) {
  if (panel >= std::ssize(heatmap.images)) return;
  const QImage& image = heatmap.images[panel];
  const Rect &rendered = heatmap.region, visibleRect = viewport.getVisibleRect();
  const Range rows = Range{rendered.row, rendered.row + rendered.rows}.intersect(
      {visibleRect.row, visibleRect.row + visibleRect.rows});
  const Range cols = Range{rendered.col, rendered.col + rendered.cols}.intersect(
      {visibleRect.col, visibleRect.col + visibleRect.cols});
  if (rows.empty() || cols.empty()) return;
  const double scaleX = static_cast<double>(image.width()) / rendered.cols;
  const double scaleY = static_cast<double>(image.height()) / rendered.rows;
  painter.drawImage(viewport.getRect({0, rows.begin, cols.begin, rows.size(), cols.size()}), image,
                    QRectF((cols.begin - rendered.col) * scaleX, (rows.begin - rendered.row) * scaleY,
                           cols.size() * scaleX, rows.size() * scaleY));
}

void paintGrid(QPainter& painter, const Viewport& viewport) {
  const Rect visibleRect = viewport.getVisibleRect();
  const QRectF area = viewport.getArea();
  QColor lineColor = getTheme().isDark ? getTheme().surface : getTheme().border;
  lineColor.setAlphaF(0.7F);
  if (viewport.getCellSize().height() >= 8)
    for (Index row = visibleRect.row + 1; row < visibleRect.row + visibleRect.rows; ++row)
      painter.fillRect(QRectF(area.x(), viewport.getRect(ElementIndex{0, row, 0}).y(), area.width(), 1), lineColor);
  if (viewport.getCellSize().width() >= 8)
    for (Index col = visibleRect.col + 1; col < visibleRect.col + visibleRect.cols; ++col)
      painter.fillRect(QRectF(viewport.getRect(ElementIndex{0, 0, col}).x(), area.y(), 1, area.height()), lineColor);
}

void paintOutline(QPainter& painter, QRectF rect, const QColor& color, double width) {
  const double paddingX = std::max(0.0, 4.5 - rect.width() / 2), paddingY = std::max(0.0, 4.5 - rect.height() / 2);
  rect.adjust(1 - paddingX, 1 - paddingY, paddingX, paddingY);
  painter.setBrush(Qt::NoBrush);
  painter.setPen(QPen(getTheme().surface, width + 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
  painter.drawRect(rect);
  painter.setPen(QPen(color, width, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
  painter.drawRect(rect);
}

void forEachVisibleRun(const Viewport& viewport, const std::function<bool(const ElementIndex&)>& predicate,
                       const std::function<void(const Rect&)>& paintRun) {
  constexpr double samplePixels = 3;
  const Rect visibleRect = viewport.getVisibleRect();
  const Index rowStep = std::ceil(samplePixels / viewport.getCellSize().height()),
              colStep = std::ceil(samplePixels / viewport.getCellSize().width());
  const Index endCol = visibleRect.col + visibleRect.cols;
  for (Index row = visibleRect.row; row < visibleRect.row + visibleRect.rows; row += rowStep) {
    for (Index col = visibleRect.col; col < endCol; col += colStep) {
      const Index firstCol = col;
      while (col < endCol && predicate({visibleRect.batchIndex, row, col})) col += colStep;
      if (col > firstCol) paintRun({visibleRect.batchIndex, row, firstCol, rowStep, col - firstCol});
    }
  }
}

int computeRulerWidth(const QFontMetrics& metrics, const Shape& shape) {
  return std::round(sumCharacterWidths(metrics, QString::number(shape.rows))) * 0.9 + 7;
}

void paintRulers(QPainter& painter, const Viewport& viewport) {
  const Rect visibleRect = viewport.getVisibleRect();
  const QRectF area = viewport.getArea();
  const Shape& shape = viewport.getShape();
  painter.save();
  QFont font = painter.font();
  font.setPointSizeF(font.pointSizeF() * 0.85);
  painter.setFont(font);
  painter.setPen(getTheme().muted);
  const QFontMetricsF metrics(font);
  // Text at a point needs no paragraph layout, which would take most of the time here.
  const auto drawIndex = [&](Index index, double x, double bottom, double fractionLeftOfX) {
    const QString text = QString::number(index);
    painter.drawText(QPointF(x - fractionLeftOfX * sumCharacterWidths(metrics, text), bottom - metrics.descent()),
                     text);
  };

  const Index rowStep =
      computeRulerStep(viewport.getCellSize().height(), metrics.height() * (visibleRect.rows > 40 ? 3 : 1.2));
  for (Index row = roundUp(visibleRect.row, rowStep); shape.rows > 1 && row < visibleRect.row + visibleRect.rows;
       row += rowStep) {
    const double y = viewport.getRect(ElementIndex{0, row, 0}).center().y();
    if (y >= area.top() && y <= area.bottom()) drawIndex(row, area.left() - 5, y + metrics.height() / 2, 1);
  }
  const double maxLabelWidth = sumCharacterWidths(metrics, QString::number(shape.cols));
  const Index colStep = computeRulerStep(viewport.getCellSize().width(), maxLabelWidth + 16);
  for (Index col = roundUp(visibleRect.col, colStep); shape.cols > 1 && col < visibleRect.col + visibleRect.cols;
       col += colStep) {
    const double x = viewport.getRect(ElementIndex{0, 0, col}).center().x();
    if (x >= area.left() && x <= area.right() - maxLabelWidth / 3) drawIndex(col, x, area.top() - 2, 0.5);
  }

  const auto computeScrollThumb = [](double length, Index first, Index count, Index total) {
    const double size = std::max(10.0, length * count / total);
    return std::pair((length - size) * first / (total - count), size);
  };
  if (visibleRect.rows < shape.rows) {
    const auto [start, size] = computeScrollThumb(area.height(), visibleRect.row, visibleRect.rows, shape.rows);
    painter.fillRect(QRectF(area.right() + 3, area.top() + start, 3, size), getTheme().muted);
  }
  if (visibleRect.cols < shape.cols) {
    const auto [start, size] = computeScrollThumb(area.width(), visibleRect.col, visibleRect.cols, shape.cols);
    painter.fillRect(QRectF(area.left() + start, area.bottom() + 3, size, 3), getTheme().muted);
  }
  painter.restore();
}

}  // namespace blascope

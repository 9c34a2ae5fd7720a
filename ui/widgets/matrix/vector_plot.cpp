#include "ui/widgets/matrix/vector_plot.h"

#include <QPainter>
#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "engine/analysis/check/downsampled_matrix.h"
#include "engine/core/matrix/number.h"
#include "ui/core/text.h"
#include "ui/core/theme.h"

namespace blascope {
namespace {

/// Draws series of equally spaced samples, on a vertical axis that includes zero and every finite sample.
class SeriesPainter {
 public:
  SeriesPainter(QPainter& painter, const QRect& rect, std::initializer_list<const std::vector<double>*> allSeries)
      : painter_(painter), rect_(rect) {
    for (const std::vector<double>* series : allSeries)
      for (const double value : *series)
        if (std::isfinite(value)) minimum_ = std::min(minimum_, value), maximum_ = std::max(maximum_, value);
  }

  void paintAxes() const {
    painter_.fillRect(rect_, getTheme().surface);
    painter_.setPen(getTheme().border);
    painter_.setBrush(Qt::NoBrush);
    painter_.drawRect(rect_.adjusted(0, 0, -1, -1));
    painter_.drawLine(QLineF(rect_.left(), toY(0), rect_.right(), toY(0)));
    painter_.setPen(getTheme().muted);
    const QRect labelRect = rect_.adjusted(4, 0, 0, -3);
    if (maximum_ > 0) painter_.drawText(labelRect, Qt::AlignTop, toQString(formatRounded(maximum_, 4)));
    painter_.drawText(labelRect, Qt::AlignBottom, toQString(formatRounded(minimum_, 4)));
  }

  /// A sample that is not finite interrupts the line.
  void paintSeries(const std::vector<double>& series, const QColor& color) const {
    const double spacing = static_cast<double>(rect_.width()) / std::max<Index>(1, std::ssize(series));
    if (spacing < 1.5) return paintColumns(series, spacing, color);
    const bool isSparse = spacing >= 8;
    QList<QLineF> segments;
    QList<QPointF> markers;
    for (std::size_t i = 0; i < series.size(); ++i) {
      if (!std::isfinite(series[i])) continue;
      const QPointF point(rect_.left() + (i + 0.5) * spacing, toY(series[i]));
      if (i > 0 && std::isfinite(series[i - 1])) segments.emplace_back(markers.back(), point);
      markers.push_back(point);
    }
    painter_.setRenderHint(QPainter::Antialiasing, isSparse);
    painter_.setPen(QPen(color, isSparse ? 2 : 0));
    painter_.drawLines(segments);
    painter_.setPen(QPen(color, isSparse ? 7 : 0, Qt::SolidLine, Qt::RoundCap));
    painter_.drawPoints(markers.data(), markers.size());
  }

 private:
  /// With about one sample for each pixel, a segment is a vertical span, which is far cheaper to fill than to stroke.
  void paintColumns(const std::vector<double>& series, double spacing, const QColor& color) const {
    for (std::size_t i = 0; i < series.size(); ++i) {
      if (!std::isfinite(series[i])) continue;
      const int y = qRound(toY(series[i]));
      const int previousY = i > 0 && std::isfinite(series[i - 1]) ? qRound(toY(series[i - 1])) : y;
      const int left = qFloor(i * spacing), right = qFloor((i + 1) * spacing);
      painter_.fillRect(rect_.left() + left, std::min(y, previousY), right - left, std::abs(y - previousY) + 1, color);
    }
  }

  double toY(double value) const {
    const double margin = painter_.fontMetrics().height() + 5;
    const double fraction = maximum_ > minimum_ ? (value - minimum_) / (maximum_ - minimum_) : 0;
    return rect_.bottom() - margin - fraction * (rect_.height() - 2 * margin);
  }

  QPainter& painter_;
  QRect rect_;
  double minimum_ = 0, maximum_ = 0;
};

double getPlottedDifference(const MatrixContent& content, ElementStatus status) {
  if (!element_status::isMismatch(status)) return 0;
  if (status >= element_status::infinite) return std::numeric_limits<double>::quiet_NaN();
  return content.errors ? content.errors->decodeError(status) : element_status::toDifference(status);
}

}  // namespace

void paintVectorPlot(QPainter& painter, const QRect& rect, const MatrixContent& content, MatrixContent::Layer layer,
                     const Rect& visible, const std::optional<ElementIndex>& cursor) {
  using enum MatrixContent::Layer;
  if (std::min(visible.rows, visible.cols) != 1) return;
  const bool showsErrors = content.errors && layer == difference;
  const DownsampledMatrix samples = content.downsampleRegion(visible, rect.width(), rect.width(), showsErrors);
  if (samples.region != visible) return;
  std::vector<double> series, referenceSeries;
  bool hasMismatch = false;
  for (const DownsampledMatrix::Pixel& sample : samples.pixels) {
    series.push_back(layer == values   ? sample.reference
                     : layer == result ? sample.result
                                       : getPlottedDifference(content, sample.status));
    if (layer == result) referenceSeries.push_back(sample.reference);
    hasMismatch |= showsErrors ? content.comparison->mismatchCount > 0 : element_status::isMismatch(sample.status);
  }

  painter.save();
  QFont font = painter.font();
  font.setPointSizeF(font.pointSizeF() * 0.85);
  painter.setFont(font);
  const SeriesPainter seriesPainter(painter, rect, {&series, &referenceSeries});
  seriesPainter.paintAxes();
  const double sampleWidth = (rect.width() - 2.0) / std::max<Index>(1, std::ssize(series));
  for (std::size_t i = 0; layer != values && !showsErrors && i < series.size(); ++i)
    if (element_status::isMismatch(samples.pixels[i].status))
      painter.fillRect(QRectF(rect.left() + 1 + i * sampleWidth, rect.bottom() - 3, sampleWidth + 0.5, 3),
                       getTheme().error);
  if (const Index offset = cursor ? cursor->row - visible.row + cursor->col - visible.col : -1;
      offset >= 0 && offset < visible.getElementCount())
    painter.fillRect(
        QRectF(rect.left() + (offset + 0.5) * rect.width() / visible.getElementCount(), rect.top(), 1, rect.height()),
        getTheme().muted);
  if (hasMismatch && layer == result) {
    if (const QString key = "grey: reference"; 3 * painter.fontMetrics().horizontalAdvance(key) < 2 * rect.width())
      painter.drawText(rect.adjusted(0, 0, -4, -3), Qt::AlignRight | Qt::AlignBottom, key);
    seriesPainter.paintSeries(referenceSeries, blendColors(getTheme().surface, getTheme().muted, 0.5));
  }
  const QColor matchColor = layer == difference ? getTheme().success : getTheme().accent;
  seriesPainter.paintSeries(series, hasMismatch && layer == difference ? getTheme().error : matchColor);
  painter.restore();
}

ElementIndex findPlottedElement(const QRect& rect, const Rect& visible, double x) {
  const Index count = visible.getElementCount();
  const Index offset = std::clamp<Index>((x - rect.left()) / rect.width() * count, 0, std::max<Index>(0, count - 1));
  return {visible.batchIndex, visible.row + (visible.cols == 1 ? offset : 0),
          visible.col + (visible.cols == 1 ? 0 : offset)};
}

}  // namespace blascope

#include "ui/panes/results/equation_layout.h"

#include <algorithm>
#include <cmath>

#include "ui/widgets/matrix/panel_painting.h"

namespace blascope {
namespace {

bool isColumnVector(const Shape& shape) { return shape.cols == 1 && shape.rows > 1; }
bool isRowVector(const Shape& shape) { return shape.rows == 1 && shape.cols > 1; }

/// Maps the extents along one axis to pixels.
struct AxisScale {
  double pixelsPerElement = 1;
  double readableCellSize = 1;
  Index maxExtent = 1;

  int toLength(Index extent) const {
    constexpr Index maxReadableExtent = 16;
    const double count = std::max<Index>(extent, 1);
    const double stretchedLength = (extent <= maxReadableExtent ? 0.6 : 0.25) * maxExtent * pixelsPerElement;
    const double minLength = std::min(count * readableCellSize, std::max(stretchedLength, 0.45 * readableCellSize));
    return std::clamp(std::ceil(std::max(count * pixelsPerElement, minLength)), 1.0, 1e5);
  }

  /// Finds the largest scale up to `maxCellSize` for which `fits` holds.
  template <class Predicate>
  void maximize(double maxCellSize, Predicate fits) {
    double low = 1.0 / maxExtent, high = maxCellSize;
    for (int iteration = 0; iteration < 24; ++iteration) {
      pixelsPerElement = std::sqrt(low * high);
      (fits() ? low : high) = pixelsPerElement;
    }
    pixelsPerElement = low >= 8 ? std::floor(low) : low;
  }
};

class EquationLayout {
 public:
  EquationLayout(std::span<const EquationColumn> columns, const QRect& bounds,
                 const std::array<int, equationRowCount>& headerHeights, const QFontMetrics& metrics)
      : columns_(columns),
        bounds_(bounds),
        headerHeights_(headerHeights),
        metrics_(metrics),
        lineHeight_(metrics.height()),
        bodyHeight_(std::max(2 * lineHeight_, (bounds.height() - headerHeights[0] - headerHeights[1]) / 2)),
        x_{.readableCellSize = 3.0 * lineHeight_},
        y_{.readableCellSize = 1.5 * lineHeight_} {
    for (const EquationColumn& column : columns) {
      x_.maxExtent = std::max(x_.maxExtent, getShape(column).cols);
      y_.maxExtent = std::max(y_.maxExtent, getShape(column).rows);
    }
    // Headers and plots give up their preferred widths as far as that makes the cells much larger, or readable.
    constexpr std::array factors{1.0, 0.85, 0.7, 0.55, 0.4, 0.2};
    chooseScales(factors.back());
    const double maxCellWidth = x_.pixelsPerElement;
    const double requiredCellWidth =
        std::max(0.75 * maxCellWidth, maxCellWidth >= lineHeight_ ? std::min(maxCellWidth, 2.1 * lineHeight_) : 0);
    for (const double factor : factors) {
      chooseScales(factor);
      if (x_.pixelsPerElement >= std::min(requiredCellWidth, 3.0 * lineHeight_) &&
          computeTotalWidth() <= bounds.width())
        break;
    }
  }

  EquationGrid makeGrid() const {
    // The spare width goes to the columns that lack their preferred width, then to the plots, then to every gap.
    int spareWidth = std::max(0, bounds_.width() - computeTotalWidth());
    const int totalDeficit = computeTotalWidth(1) - computeTotalWidth();
    const double restoredFraction = totalDeficit > spareWidth ? static_cast<double>(spareWidth) / totalDeficit : 1;
    spareWidth = std::max(0, spareWidth - totalDeficit);
    const Index plotCount = std::ranges::count_if(columns_, isColumnVector, getShape);
    const int plotGrowth = plotCount == 0 ? 0 : std::min<int>(spareWidth / plotCount, 20 * lineHeight_);
    const int slotGrowth = (spareWidth - plotCount * plotGrowth) / std::ssize(columns_);
    EquationGrid grid;
    int left = bounds_.left();
    for (const EquationColumn& column : columns_) {
      const int contentWidth = static_cast<int>(std::lerp(computeColumnWidth(column, minWidthFactor_),
                                                          computeColumnWidth(column, 1), restoredFraction)) +
                               (isColumnVector(getShape(column)) ? plotGrowth : 0);
      auto& panels = grid.emplace_back();
      int top = bounds_.top();
      for (int row = 0; row < equationRowCount; ++row) {
        const QRect slot(left + column.operatorWidth, top, contentWidth + slotGrowth,
                         headerHeights_[row] + bodyHeight_);
        panels[row] = layOutPanel(column, row, slot, contentWidth);
        top += slot.height();
      }
      left += column.operatorWidth + contentWidth + slotGrowth;
    }
    return grid;
  }

 private:
  /// Room for a scroll indicator and the cursor's outline.
  static constexpr int rightMargin = 6, bottomMargin = 8;

  static Shape getShape(const EquationColumn& column) {
    return column.shapes[expectedRow].value_or(column.shapes[actualRow].value_or(Shape{}));
  }
  int getRulerWidth(const EquationColumn& column) const { return computeRulerWidth(metrics_, getShape(column)); }
  int getMaxCellsHeight() const { return bodyHeight_ - lineHeight_ - bottomMargin; }
  /// A scalar has room for its value, whatever the scale of the arrays beside it.
  QSize getCellsSize(const Shape& shape) const {
    const QSize size(x_.toLength(shape.cols), y_.toLength(shape.rows));
    return shape.rows == 1 && shape.cols == 1 ? size.expandedTo({5 * lineHeight_, 2 * lineHeight_}) : size;
  }

  /// `factor` scales the preferred widths of the header and the plot.
  int computeColumnWidth(const EquationColumn& column, double factor) const {
    const Shape shape = getShape(column);
    const int plotWidth = isColumnVector(shape) ? 8 * lineHeight_ * factor : 0;
    return std::max<int>(column.minWidth * (&column == &columns_.back() ? 1 : factor),
                         getRulerWidth(column) + getCellsSize(shape).width() + plotWidth + rightMargin);
  }

  int computeTotalWidth(double factor) const {
    int width = 0;
    for (const EquationColumn& column : columns_) width += column.operatorWidth + computeColumnWidth(column, factor);
    return width;
  }
  int computeTotalWidth() const { return computeTotalWidth(minWidthFactor_); }

  /// Cells that show numbers may be wider than they are high, and smaller cells are square.
  void chooseScales(double minWidthFactor) {
    minWidthFactor_ = minWidthFactor;
    x_.maximize(8.0 * lineHeight_, [&] { return computeTotalWidth() <= bounds_.width(); });
    y_.maximize(5.5 * lineHeight_, [&] { return y_.toLength(y_.maxExtent) <= getMaxCellsHeight(); });
    double &width = x_.pixelsPerElement, &height = y_.pixelsPerElement;
    const bool showsNumbers = width >= 1.5 * lineHeight_ && height >= lineHeight_;
    width = std::min(width, showsNumbers ? std::floor(2.6 * height) : height);
    height = std::min(height, width);
  }

  EquationPanel layOutPanel(const EquationColumn& column, int row, const QRect& slot, int contentWidth) const {
    const Shape shape = column.shapes[row].value_or(getShape(column));
    const int rulerWidth = getRulerWidth(column), plotGap = lineHeight_ / 2;
    const QSize maxSize(contentWidth - rulerWidth - rightMargin, getMaxCellsHeight());
    const QSize cellsSize = getCellsSize(shape).boundedTo(maxSize).expandedTo({1, 1});
    QRect cells({}, cellsSize), plot;
    if (isColumnVector(shape) && maxSize.width() - cellsSize.width() > 3 * lineHeight_) {
      const int height = std::clamp(cellsSize.height(), std::min(9 * lineHeight_, maxSize.height()), maxSize.height());
      plot = QRect(cellsSize.width() + plotGap, 0, maxSize.width() - cellsSize.width() - plotGap, height);
      cells.moveTop((height - cellsSize.height()) / 2);
    } else if (isRowVector(shape) && maxSize.height() - cellsSize.height() > 4 * lineHeight_) {
      cells.moveLeft((maxSize.width() - cellsSize.width()) / 2);
      plot = QRect(0, cellsSize.height() + plotGap, maxSize.width(),
                   std::min(12 * lineHeight_, maxSize.height() - cellsSize.height() - plotGap));
    }
    const QSize size = (cells | plot).size();
    const int bodyTop = slot.top() + headerHeights_[row];
    const QPoint origin(slot.left() + rulerWidth + (slot.width() - rulerWidth - rightMargin - size.width()) / 2,
                        bodyTop + lineHeight_ + (maxSize.height() - size.height()) / 2);
    EquationPanel panel{{cells.translated(origin), plot.translated(origin)}};
    panel.slot = slot;
    panel.body = QRect(slot.left(), origin.y() - lineHeight_, slot.width(), size.height() + lineHeight_ + bottomMargin);
    panel.header = QRect(slot.left(), panel.body.top() - headerHeights_[row], slot.width(), headerHeights_[row]);
    panel.operatorRect =
        QRect(slot.left() - column.operatorWidth, bodyTop + lineHeight_, column.operatorWidth, maxSize.height());
    return panel;
  }

  std::span<const EquationColumn> columns_;
  QRect bounds_;
  std::array<int, equationRowCount> headerHeights_;
  QFontMetrics metrics_;
  int lineHeight_, bodyHeight_;
  AxisScale x_, y_;
  double minWidthFactor_ = 1;
};

}  // namespace

EquationGrid layOutEquation(std::span<const EquationColumn> columns, const QRect& bounds,
                            const std::array<int, equationRowCount>& headerHeights, const QFontMetrics& metrics) {
  return EquationLayout(columns, bounds, headerHeights, metrics).makeGrid();
}

}  // namespace blascope

#include "ui/widgets/matrix/viewport.h"

#include <algorithm>
#include <cmath>

namespace blascope {
namespace {

// Sizes of a cell, in line heights.
constexpr double maxCellWidth = 7.5, maxCellHeight = 4.2;
constexpr double minNumberWidth = 2.1, minShortNumberWidth = 1.35, minNumberHeight = 1;
constexpr double readableCellSize = 4.4;
/// The size to which the short side of a thin matrix is stretched.
constexpr double minMatrixWidth = 6, minMatrixHeight = 3;

/// In a large pane, cells grow beyond their maximum size to this fraction of it.
constexpr double maxCellFraction = 0.25;

/// Integer pixel sizes keep the grid lines even.
double snapToPixels(double size) { return size >= 8 ? std::floor(size) : size; }

}  // namespace

void Viewport::setShape(const Shape& shape) {
  const bool isSameShape = shape.rows == shape_.rows && shape.cols == shape_.cols;
  shape_ = shape;
  setBatchIndex(batchIndex_);
  if (!isSameShape) zoomToFit();
}

void Viewport::setBatchIndex(Index batchIndex) {
  batchIndex_ = std::max<Index>(0, std::min(batchIndex, shape_.batch - 1));
}

void Viewport::setAvailableSize(QSizeF size, double lineHeight, bool isStretched) {
  isStretched_ = isStretched;
  availableSize_ = size.expandedTo({1, 1});
  lineHeight_ = lineHeight;
  updateLayout();
}

void Viewport::updateLayout() {
  if (shape_.empty()) return;
  const double rows = shape_.rows, cols = shape_.cols;
  const QSizeF maxCell =
      (availableSize_ * maxCellFraction).expandedTo(QSizeF(maxCellWidth, maxCellHeight) * lineHeight_);
  double width = std::min(availableSize_.width() / cols, maxCell.width());
  double height = std::min(availableSize_.height() / rows, maxCell.height());
  const double side = std::min(width, height);
  if (isStretched_) {
    width = availableSize_.width() / cols;
    height = availableSize_.height() / rows;
  } else if (width >= minNumberWidth * lineHeight_ && height >= minNumberHeight * lineHeight_) {
    height = std::min(height, std::max(0.66 * width, 1.8 * lineHeight_));
  } else {
    width = std::max(side, std::min(width, minMatrixWidth * lineHeight_ / cols));
    height = std::max(side, std::min(height, minMatrixHeight * lineHeight_ / rows));
  }
  const double minSide = std::min(width, height);
  zoom_ = std::clamp(zoom_, 1.0, std::max(1.0, maxCellWidth * lineHeight_ / minSide));
  const double zoomedSide = minSide * zoom_;
  cellSize_ = {snapToPixels(std::max(width, zoomedSide)),
               snapToPixels(std::max(height, std::min(zoomedSide, 2.6 * lineHeight_)))};
  origin_ = {std::clamp(origin_.x(), 0.0, std::max(0.0, cols - availableSize_.width() / cellSize_.width())),
             std::clamp(origin_.y(), 0.0, std::max(0.0, rows - availableSize_.height() / cellSize_.height()))};
}

QRectF Viewport::getArea() const {
  const QSizeF size = availableSize_.boundedTo({shape_.cols * cellSize_.width(), shape_.rows * cellSize_.height()});
  return {QPointF(std::floor((availableSize_.width() - size.width()) / 2),
                  std::floor((availableSize_.height() - size.height()) / 2)),
          size};
}

Rect Viewport::getVisibleRect() const {
  if (shape_.empty()) return {};
  const ElementIndex first = findNearestElement(getArea().topLeft());
  const ElementIndex last = isFullyVisible() ? ElementIndex{0, shape_.rows - 1, shape_.cols - 1}
                                             : findNearestElement(getArea().bottomRight());
  return {batchIndex_, first.row, first.col, last.row - first.row + 1, last.col - first.col + 1};
}

QRectF Viewport::getRect(const Rect& elements) const {
  const QPointF offset(std::round(origin_.x() * cellSize_.width()), std::round(origin_.y() * cellSize_.height()));
  return {getArea().topLeft() + QPointF(elements.col * cellSize_.width(), elements.row * cellSize_.height()) - offset,
          QSizeF(elements.cols * cellSize_.width(), elements.rows * cellSize_.height())};
}

ElementIndex Viewport::findNearestElement(QPointF point) const {
  point -= getRect(ElementIndex{}).topLeft();
  const auto clampIndex = [](double index, Index count) {
    return std::max<Index>(0, std::min(static_cast<Index>(std::floor(index)), count - 1));
  };
  return {batchIndex_, clampIndex(point.y() / cellSize_.height(), shape_.rows),
          clampIndex(point.x() / cellSize_.width(), shape_.cols)};
}

std::optional<ElementIndex> Viewport::findElementAt(QPointF point) const {
  if (shape_.empty() || !getArea().contains(point)) return {};
  return findNearestElement(point);
}

bool Viewport::areNumbersVisible() const {
  return cellSize_.width() >= std::floor(minNumberWidth * lineHeight_) &&
         cellSize_.height() >= std::floor(minNumberHeight * lineHeight_);
}

bool Viewport::areShortNumbersVisible() const {
  return cellSize_.width() >= std::floor(minShortNumberWidth * lineHeight_) &&
         cellSize_.height() >= std::floor(minNumberHeight * lineHeight_);
}

bool Viewport::isFullyVisible() const {
  return shape_.cols * cellSize_.width() < availableSize_.width() + 0.5 &&
         shape_.rows * cellSize_.height() < availableSize_.height() + 0.5;
}

void Viewport::zoomToFit() {
  zoom_ = 1;
  origin_ = {};
  updateLayout();
}

void Viewport::zoomBy(double factor, QPointF anchor) {
  const QPointF offsetBefore = anchor - getArea().topLeft();
  const QPointF anchorIndex =
      origin_ + QPointF(offsetBefore.x() / cellSize_.width(), offsetBefore.y() / cellSize_.height());
  zoom_ *= factor;
  updateLayout();
  const QPointF offsetAfter = anchor - getArea().topLeft();
  origin_ = anchorIndex - QPointF(offsetAfter.x() / cellSize_.width(), offsetAfter.y() / cellSize_.height());
  updateLayout();
}

void Viewport::panBy(QPointF pixels) {
  origin_ -= QPointF(pixels.x() / cellSize_.width(), pixels.y() / cellSize_.height());
  updateLayout();
}

void Viewport::ensureVisible(const ElementIndex& element) {
  const QRectF rect = getRect(element), visibleArea = getArea();
  panBy({std::max(visibleArea.left() - rect.left(), std::min(0.0, visibleArea.right() - rect.right())),
         std::max(visibleArea.top() - rect.top(), std::min(0.0, visibleArea.bottom() - rect.bottom()))});
}

void Viewport::zoomTo(const ElementIndex& element) {
  if (!areNumbersVisible()) {
    zoomToFit();
    zoom_ = readableCellSize * lineHeight_ / std::min(cellSize_.width(), cellSize_.height());
    updateLayout();
  }
  panBy(getArea().center() - getRect(element).center());
}

}  // namespace blascope

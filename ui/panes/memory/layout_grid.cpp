#include "ui/panes/memory/layout_grid.h"

#include <QPainter>

#include "ui/core/theme.h"

namespace blascope {

constexpr Index maxAnimatedElements = 400;
constexpr int animationMs = 550;
constexpr int gridMargin = 5;

LayoutGrid::LayoutGrid(Side side, Callbacks callbacks) : MemoryView(std::move(callbacks)), side_(side) {
  animation_.setStartValue(0.0);
  animation_.setEndValue(1.0);
  animation_.setDuration(animationMs);
  animation_.setEasingCurve(QEasingCurve::InOutCubic);
  connect(&animation_, &QVariantAnimation::valueChanged, this, &LayoutGrid::invalidateImage);
  connect(&animation_, &QVariantAnimation::finished, this, &LayoutGrid::invalidateImage);
  addThemeListener(this, [this] { updateViewport(); });
}

void LayoutGrid::setView(MapPtr map, const View& view, Index batchIndex) {
  map_ = std::move(map);
  if (!map_) return;
  const View oldView = view_;
  const Viewport oldViewport = viewport_;
  const QPointF oldOffset = offset_;
  isTransposed_ = view.shape.cols == 1 && view.shape.rows > 1;
  batchIndex_ = batchIndex;
  view_ = isTransposed_ ? view.getTransposed() : view;
  viewport_.setShape(view_.shape);
  updateViewport();
  if (view_ != oldView) startAnimation(oldView, oldViewport, oldOffset);
}

void LayoutGrid::startAnimation(const View& oldView, const Viewport& oldViewport, QPointF oldOffset) {
  animation_.stop();
  startRects_.clear();
  const auto isSmall = [](const Shape& shape) {
    return !shape.empty() && shape.rows <= maxAnimatedElements / shape.cols;
  };
  if (!isVisible() || !isSmall(oldView.shape) || !isSmall(view_.shape)) return;
  const auto oldRegion = inspect::Region::fromView(oldView);
  for (ElementIndex element; element.row < view_.shape.rows; ++element.row)
    for (element.col = 0; element.col < view_.shape.cols; ++element.col)
      if (const auto oldElement = oldRegion.findElement(getByteRange(element)))
        startRects_[element] = oldViewport.getRect(*oldElement).translated(oldOffset);
  if (!startRects_.empty()) animation_.start();
}

int LayoutGrid::getPreferredHeight() const {
  return static_cast<int>(std::clamp<Index>(view_.shape.rows, 1, 9)) * parentWidget()->fontMetrics().height() * 3 / 2 +
         2 * gridMargin;
}

void LayoutGrid::updateViewport() {
  const double textHeight = QFontMetricsF(makeCellFont(font())).height();
  const Shape& shape = view_.shape;
  const QSizeF availableSize = QRectF(rect()).adjusted(gridMargin, gridMargin, -gridMargin, -gridMargin).size();
  const QSizeF usedSize =
      availableSize.boundedTo({shape.cols * (isComplex(view_.type) ? 6 : 5) * textHeight, shape.rows * 3 * textHeight});
  viewport_.setAvailableSize(usedSize, 0.8 * textHeight);
  offset_ = QPointF((width() - usedSize.width()) / 2, (height() - usedSize.height()) / 2).toPoint();
  invalidateImage();
}

void LayoutGrid::invalidateImage() {
  cachedImage_ = {};
  update();
}

QRectF LayoutGrid::getElementRect(const ElementIndex& element) const {
  return viewport_
      .getRect(isTransposed_ ? ElementIndex{0, element.col, element.row} : ElementIndex{0, element.row, element.col})
      .translated(offset_);
}

std::optional<ElementIndex> LayoutGrid::findElement(Range bytes) const {
  return inspect::Region::fromView(view_).findElement(bytes);
}

Range LayoutGrid::getByteRange(const ElementIndex& element) const {
  if (!view_.isStored(element.row, element.col)) return {};
  return {view_.getAddress(element), view_.getAddress(element) + getElementSize(view_.type)};
}

bool LayoutGrid::isZoomedIn() const {
  return std::min(viewport_.getCellSize().width(), viewport_.getCellSize().height()) >= 5;
}

bool LayoutGrid::areValuesVisible() const {
  return viewport_.areNumbersVisible() ||
         std::min(viewport_.getCellSize().width(), viewport_.getCellSize().height()) >= 0.85 * fontMetrics().height();
}

Range LayoutGrid::findBytesAt(QPointF point) const {
  const auto element = map_ ? viewport_.findElementAt(point - offset_) : std::nullopt;
  return element ? getByteRange(*element) : Range{};
}

void LayoutGrid::zoomTo(Index byte) {
  if (const auto element = findElement({byte, byte + 1})) viewport_.zoomTo(*element);
  invalidateImage();
}

void LayoutGrid::zoomToFit() {
  viewport_.zoomToFit();
  invalidateImage();
}

void LayoutGrid::zoomBy(double factor, QPointF anchor) {
  viewport_.zoomBy(factor, anchor - offset_);
  invalidateImage();
}

void LayoutGrid::panBy(QPointF pixels) {
  viewport_.panBy(pixels);
  invalidateImage();
}

Range LayoutGrid::moveToNeighbour(Range bytes, int rowDelta, int colDelta) {
  auto element = findElement(bytes);
  if (element) {
    const ElementIndex next{0, std::clamp<Index>(element->row + rowDelta, 0, view_.shape.rows - 1),
                            std::clamp<Index>(element->col + colDelta, 0, view_.shape.cols - 1)};
    if (view_.isStored(next.row, next.col)) element = next;
  } else {
    element = findElement(view_.getExtent());
  }
  if (!element) return {};
  viewport_.ensureVisible(*element);
  invalidateImage();
  return getByteRange(*element);
}

void LayoutGrid::paintEvent(QPaintEvent* /*event*/) {
  if (!map_ || view_.shape.empty()) return;
  const auto preparePainter = [&](QPainter& painter) {
    painter.setFont(makeCellFont(font()));
    painter.translate(offset_);
  };
  if (cachedImage_.isNull()) {
    cachedImage_ = QImage(size() * devicePixelRatioF(), QImage::Format_RGB32);
    cachedImage_.setDevicePixelRatio(devicePixelRatioF());
    cachedImage_.fill(getTheme().surface);
    QPainter painter(&cachedImage_);
    preparePainter(painter);
    if (!isAnimating()) painter.setClipRect(viewport_.getArea());
    isZoomedIn() ? paintCells(painter) : paintDownsampled(painter);
  }
  QPainter painter(this);
  painter.drawImage(0, 0, cachedImage_);
  if (isAnimating()) return;
  preparePainter(painter);
  painter.setClipRect(viewport_.getArea().adjusted(-2 * gridMargin, -2 * gridMargin, 2 * gridMargin, 2 * gridMargin));
  paintHighlights(painter, getHighlights());
  if (!viewport_.isFullyVisible()) paintScrollPosition(painter);
}

}  // namespace blascope

#include "ui/widgets/matrix/matrix_view.h"

#include <QPaintEvent>
#include <QPainter>

#include "engine/core/base/stopwatch.h"
#include "ui/core/background.h"
#include "ui/widgets/matrix/panel_painting.h"
#include "ui/widgets/matrix/vector_plot.h"

namespace blascope {
namespace {

constexpr int panelMargin = 10;
/// Up to this element count, rendering synchronously is faster than the extra frame that a thread would cost.
constexpr Index maxSynchronousElements = 256 * 256;

/// Half the screen resolution takes a quarter of the time, and makes one mismatch among millions easier to see.
QSize computeHeatmapSize(const Viewport& viewport, double pixelRatio) {
  const QSize screenSize = (viewport.getArea().size() * pixelRatio).toSize().expandedTo({1, 1});
  return screenSize.boundedTo((screenSize / 2).expandedTo({256, 256}));
}

}  // namespace

MatrixView::MatrixView(QWidget* parent) : QWidget(parent) {
  setFocusPolicy(Qt::StrongFocus);
  setMouseTracking(true);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
  addThemeListener(this, [this] {
    layOutPanels();
    renderHeatmap();
  });
}

QSize MatrixView::sizeHint() const { return {480, 300}; }
QSize MatrixView::minimumSizeHint() const { return {160, 8 * fontMetrics().height()}; }

void MatrixView::setContent(MatrixContent content) {
  if (isStale_ || content.getShape() != content_.getShape() || content.panels.size() != content_.panels.size()) {
    heatmap_ = {};
    hovered_.reset();
    update();
  }
  content_ = std::move(content);
  isContentRendered_ = false;
  ++version_;
  const Shape& shape = content_.getShape();
  viewport_.setShape(shape);
  for (ElementIndex* element : {&current_, &anchor_})
    *element = {viewport_.getBatchIndex(), std::max<Index>(0, std::min(element->row, shape.rows - 1)),
                std::max<Index>(0, std::min(element->col, shape.cols - 1))};
  message_ = shape.empty() ? "It has no elements." : "";
  if (shape.empty()) content_.panels.clear();
  layOutPanels();
  renderHeatmap();
  emit contentChanged();
}

void MatrixView::updateMatrix(MatrixContent content) {
  content.part = content.hasComplexValues() ? content_.part : ComplexPart::modulus;
  if (content_.panels.empty() || content.panels.front().title != content_.panels.front().title ||
      content.values.bytes != content_.values.bytes || content.values.view != content_.values.view ||
      content.isNanUninitialized != content_.isNanUninitialized)
    setContent(std::move(content));
}

void MatrixView::clear(const QString& message) {
  content_ = {};
  isContentRendered_ = false;
  heatmap_ = {};
  hovered_.reset();
  message_ = message;
  ++version_;
  layOutPanels();
  renderHeatmap();
}

void MatrixView::setStale(bool stale) {
  if (std::exchange(isStale_, stale) != stale) update();
}

void MatrixView::setLegendVisible(bool visible) {
  legendVisible_ = visible;
  layOutPanels();
  handleViewportChange();
}

void MatrixView::setPanelGeometry(std::vector<PanelGeometry> panels, const QRect& legend) {
  if (panels == panelGeometry_ && legend == legendRect_) return;
  panelGeometry_ = std::move(panels);
  legendRect_ = legend;
  layOutPanels();
  handleViewportChange();
}

void MatrixView::setOverlay(Overlay overlay) {
  overlay_ = std::move(overlay);
  update();
}

void MatrixView::setCurrent(const ElementIndex& element) {
  if (element == current_) return;
  const Rect previousRect = viewport_.getVisibleRect();
  current_ = anchor_ = element;
  viewport_.setBatchIndex(element.batchIndex);
  viewport_.ensureVisible(element);
  if (previousRect.batchIndex != element.batchIndex) {
    ++version_;
    if (!content_.comparison) content_.peak = 0;  // Each batch entry has its own colour scale.
  }
  viewport_.getVisibleRect() == previousRect ? update() : handleViewportChange();
}

Rect MatrixView::getSelection() const {
  return {current_.batchIndex, std::min(current_.row, anchor_.row), std::min(current_.col, anchor_.col),
          std::abs(current_.row - anchor_.row) + 1, std::abs(current_.col - anchor_.col) + 1};
}

void MatrixView::zoomBy(double factor) {
  const QPointF centre = viewport_.getRect(current_).center();
  viewport_.zoomBy(factor, viewport_.getArea().contains(centre) ? centre : viewport_.getArea().center());
  handleViewportChange();
}

void MatrixView::zoomTo(const ElementIndex& element) {
  viewport_.zoomTo(element);
  handleViewportChange();
}

void MatrixView::zoomToFit() {
  viewport_.zoomToFit();
  handleViewportChange();
}

QRect MatrixView::getElementRect(const ElementIndex& element, int panel) const {
  return viewport_.getRect(element).translated(panelOrigins_.at(panel)).toAlignedRect();
}

void MatrixView::resizeEvent(QResizeEvent* /*event*/) {
  if (!panelGeometry_.empty()) return;
  layOutPanels();
  handleViewportChange();
}

void MatrixView::showEvent(QShowEvent* /*event*/) {
  if (isOutdated_) renderHeatmap();
}

/// Lays the panels out in a row, or in a column if that gives a wide matrix much larger cells.
void MatrixView::layOutPanels() {
  panelOrigins_.clear();
  const int panelCount = std::ssize(content_.panels);
  if (panelCount == 0) return;
  const Shape& shape = content_.getShape();
  const int lineHeight = fontMetrics().height();
  if (!panelGeometry_.empty()) {
    viewport_.setAvailableSize(panelGeometry_.front().cells.size(), lineHeight, true);
    for (int i = 0; i < panelCount; ++i) panelOrigins_.push_back(panelGeometry_.at(i).cells.topLeft());
    return;
  }
  const int legendHeight =
      legendVisible_ ? (width() < 56 * lineHeight && panelCount > 1 ? 2 : 1) * (lineHeight + 3) + 4 : 0;
  const QSize availableSize(width() - panelMargin, height() - legendHeight);
  const QMargins frame(computeRulerWidth(fontMetrics(), shape) + 4, 2 * lineHeight + 6, panelMargin, panelMargin);
  const QSize sideBySide = QSize(availableSize.width() / panelCount, availableSize.height()).shrunkBy(frame);
  const QSize stacked = QSize(availableSize.width(), availableSize.height() / panelCount).shrunkBy(frame);
  const auto computeCellSize = [&](QSize panelSize) {
    return std::min(
        {panelSize.width() / (2.0 * shape.cols), panelSize.height() / (1.0 * shape.rows), 1.3 * lineHeight});
  };
  const bool isStacked = shape.cols > 3 * shape.rows && stacked.height() >= lineHeight &&
                         computeCellSize(stacked) > 1.3 * computeCellSize(sideBySide);
  const QSize panelSize = isStacked ? stacked : sideBySide;
  viewport_.setAvailableSize(panelSize, lineHeight);
  const QSize step = panelSize.grownBy(frame);
  for (int i = 0; i < panelCount; ++i)
    panelOrigins_.emplace_back(panelMargin / 2 + frame.left() + (isStacked ? 0 : i * step.width()),
                               frame.top() + (isStacked ? i * step.height() : 0));
}

void MatrixView::handleViewportChange() {
  update();
  renderHeatmap();
}

void MatrixView::renderHeatmap() {
  if (content_.panels.empty()) {
    isOutdated_ = false;
    return update();
  }
  isOutdated_ = true;
  if (!isVisible()) return;
  const Rect region = viewport_.getVisibleRect();
  const QSize pixels = computeHeatmapSize(viewport_, devicePixelRatioF());
  if (region.getElementCount() <= maxSynchronousElements || content_.sampledRegion) {
    isOutdated_ = false;
    ++version_;
    return setHeatmap(computeHeatmap(content_, region, pixels, getElementColors()));
  }
  if (isRendering_) return;
  isRendering_ = true;
  isOutdated_ = false;
  runInBackground(
      this,
      [this, content = content_, region, pixels, colors = getElementColors(), version = version_] {
        return [this, version, heatmap = computeHeatmap(content, region, pixels, colors)] {
          isRendering_ = false;
          if (version == version_) setHeatmap(heatmap);
          if (isOutdated_) renderHeatmap();
        };
      },
      [this](const QString& message) {
        isRendering_ = false;
        clear(message);
      });
}

void MatrixView::setHeatmap(Heatmap heatmap) {
  heatmap_ = std::move(heatmap);
  isContentRendered_ = true;
  content_.peak = heatmap_.peak;
  timings_.downsampleMs = heatmap_.downsampleMs;
  timings_.colorizeMs = heatmap_.colorizeMs;
  // Other widgets may lie over the gaps between the panels, and would be repainted with them.
  QRegion region = legendRect_;
  for (std::size_t i = 0; i < panelOrigins_.size(); ++i) region += getPanelBounds(i);
  update(region);
}

QRect MatrixView::getPanelBounds(std::size_t panel) const {
  const QMargins rulers(computeRulerWidth(fontMetrics(), content_.getShape()) + 4, fontMetrics().height(), 8, 8);
  return panelGeometry_.empty() ? rect() : (panelGeometry_[panel].cells + rulers) | panelGeometry_[panel].plot;
}

void MatrixView::paintEvent(QPaintEvent* event) {
  const Stopwatch stopwatch;
  QPainter painter(this);
  painter.setPen(getTheme().muted);
  painter.drawText(panelGeometry_.empty() ? rect().adjusted(24, 0, -24, 0) : panelGeometry_.front().cells,
                   Qt::AlignCenter | Qt::TextWordWrap | Qt::TextDontClip, message_);
  for (std::size_t i = 0; i < panelOrigins_.size(); ++i) {
    if (!event->region().intersects(getPanelBounds(i))) continue;
    painter.save();
    painter.translate(panelOrigins_[i]);
    paintPanel(painter, content_.panels[i]);
    painter.restore();
    if (!panelGeometry_.empty() && !panelGeometry_[i].plot.isEmpty())
      paintVectorPlot(painter, panelGeometry_[i].plot, content_, content_.panels[i].layer, viewport_.getVisibleRect(),
                      isSecondary() && !hasFocus() ? hovered_ : hovered_.value_or(current_));
  }
  if (legendVisible_ && !isSecondary() && (panelGeometry_.empty() || event->region().intersects(legendRect_)) &&
      !panelOrigins_.empty() && !heatmap_.images.empty()) {
    const int top = panelOrigins_.back().y() + viewport_.getArea().bottom() + panelMargin + 3;
    paintLegend(painter, panelGeometry_.empty() ? QRect(0, top, width(), height() - top) : legendRect_, content_,
                heatmap_);
  }
  if (isStale_ && !panelOrigins_.empty()) paintStaleOverlay(painter);
  painter.end();
  timings_.paintMs = stopwatch.getElapsedMilliseconds();
  emit painted();
}

void MatrixView::paintStaleOverlay(QPainter& painter) const {
  QColor overlayColor = getTheme().window;
  overlayColor.setAlphaF(0.8F);
  painter.fillRect(rect(), overlayColor);
  if (isSecondary()) return;
  const QString note = "Out of date";
  QRectF badgeRect(0, 0, fontMetrics().horizontalAdvance(note) + 32, 2 * fontMetrics().height());
  badgeRect.moveCenter(getPanelBounds(panelOrigins_.size() / 2).center());
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(getTheme().border);
  painter.setBrush(getTheme().surface);
  painter.drawRoundedRect(badgeRect, badgeRect.height() / 2, badgeRect.height() / 2);
  painter.setPen(getTheme().text);
  painter.drawText(badgeRect, Qt::AlignCenter, note);
}

void MatrixView::paintPanel(QPainter& painter, const MatrixContent::Panel& panel) const {
  const int index = &panel - content_.panels.data();
  const QRectF area = viewport_.getArea();
  if (panelGeometry_.empty()) {
    painter.setFont(makeBoldFont(font()));
    painter.setPen(getTheme().text);
    const int titleOffset = content_.getShape().cols > 1 ? fontMetrics().height() + 2 : 6;
    painter.drawText(QRectF(area.center().x(), area.top() - titleOffset, 0, 0),
                     Qt::AlignHCenter | Qt::AlignBottom | Qt::TextDontClip, panel.title);
    painter.setFont(font());
  }
  paintRulers(painter, viewport_);
  const bool isCovered = heatmap_.region == viewport_.getVisibleRect() && index < std::ssize(heatmap_.images);
  const QRect frame = area.adjusted(-1, -1, 1, 1).toRect();
  for (const QRect& part : QRegion(frame) - (isCovered ? frame.adjusted(2, 2, -2, -2) : QRect()))
    painter.fillRect(part, getTheme().border);

  painter.setClipRect(area);
  paintColors(painter, viewport_, heatmap_, index);
  paintGrid(painter, viewport_);
  if (content_.hasComplexValues() ? viewport_.areNumbersVisible() : viewport_.areShortNumbersVisible())
    paintNumbers(painter, viewport_, content_, heatmap_, index);
  if (overlay_) {
    painter.save();
    overlay_(painter, viewport_, panel.layer);
    painter.restore();
  }
  painter.setClipRect(area.adjusted(-5, -5, 5, 5));
  if (panel.layer == MatrixContent::Layer::difference && viewport_.getCellSize().height() < 6)
    for (const Rect& mismatch : heatmap_.isolatedMismatches)
      paintOutline(painter, viewport_.getRect(mismatch), getTheme().error);
  paintCursors(painter);
}

void MatrixView::paintCursors(QPainter& painter) const {
  if (hovered_) paintOutline(painter, viewport_.getRect(*hovered_), getTheme().muted, 1);
  if ((content_.getShape().isScalar() || isSecondary()) && !hasFocus()) return;
  const QRectF block = viewport_.getRect(getSelection()) & viewport_.getArea().adjusted(-20, -20, 20, 20);
  if (block.isNull()) return;
  if (getSelection().getElementCount() > 1) {
    QColor fillColor = getTheme().accent;
    fillColor.setAlphaF(0.18F);
    painter.fillRect(block & viewport_.getArea(), fillColor);
  }
  paintOutline(painter, block, hasFocus() ? getTheme().accent : getTheme().text);
}

}  // namespace blascope

#include "moc_matrix_view.cpp"

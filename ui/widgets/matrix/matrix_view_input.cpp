// Mouse and keyboard handling of MatrixView.
#include <QApplication>
#include <QKeyEvent>
#include <algorithm>
#include <cmath>

#include "ui/widgets/matrix/matrix_view.h"
#include "ui/widgets/matrix/vector_plot.h"

namespace blascope {

QPointF MatrixView::mapToPanel(QPointF point) const {
  for (std::size_t i = 0; i < std::min(panelOrigins_.size(), panelGeometry_.size()); ++i)
    if (const QRect& plot = panelGeometry_[i].plot; plot.contains(point.toPoint()))
      return viewport_.getRect(findPlottedElement(plot, viewport_.getVisibleRect(), point.x())).center();
  const auto computeDistance = [&](QPoint origin) {
    return (point - origin - viewport_.getArea().center()).manhattanLength();
  };
  return panelOrigins_.empty() ? point : point - *std::ranges::min_element(panelOrigins_, {}, computeDistance);
}

void MatrixView::moveCurrent(const ElementIndex& element, bool extend) {
  const ElementIndex anchor = anchor_;
  setCurrent(element);
  anchor_ = extend && isBlockSelectionEnabled_ ? anchor : element;
  update();
  emit currentChanged(element);
}

void MatrixView::setHovered(const std::optional<ElementIndex>& element) {
  if (element == hovered_) return;
  hovered_ = element;
  update();
  emit hovered(element);
}

void MatrixView::mousePressEvent(QMouseEvent* event) {
  if (panelOrigins_.empty() || event->button() == Qt::RightButton) return;
  pressPosition_ = event->position();
  isDragging_ = false;
}

void MatrixView::mouseMoveEvent(QMouseEvent* event) {
  if (panelOrigins_.empty()) return;
  const QPointF point = mapToPanel(event->position());
  if (!pressPosition_) return setHovered(viewport_.findElementAt(point));
  if (!isDragging_ && (event->position() - *pressPosition_).manhattanLength() < QApplication::startDragDistance())
    return;

  const bool isDragStart = !std::exchange(isDragging_, true);
  if (isBlockSelectionEnabled_ && (viewport_.isFullyVisible() || event->modifiers() & Qt::ShiftModifier)) {
    if (isDragStart) moveCurrent(viewport_.findNearestElement(mapToPanel(*pressPosition_)), false);
    moveCurrent(viewport_.findNearestElement(point), true);
  } else if (!viewport_.isFullyVisible()) {
    setCursor(Qt::ClosedHandCursor);
    viewport_.panBy(event->position() - *pressPosition_);
    pressPosition_ = event->position();
    handleViewportChange();
  }
}

void MatrixView::mouseReleaseEvent(QMouseEvent* event) {
  unsetCursor();
  if (!std::exchange(pressPosition_, std::nullopt) || isDragging_ || panelOrigins_.empty()) return;
  if (const auto element = viewport_.findElementAt(mapToPanel(event->position())))
    moveCurrent(*element, event->modifiers() & Qt::ShiftModifier);
}

void MatrixView::mouseDoubleClickEvent(QMouseEvent* event) {
  const auto element = panelOrigins_.empty() ? std::nullopt : viewport_.findElementAt(mapToPanel(event->position()));
  if (!element) return;
  moveCurrent(*element, false);
  viewport_.areNumbersVisible() ? emit activated(*element) : zoomTo(*element);
}

void MatrixView::wheelEvent(QWheelEvent* event) {
  if (panelOrigins_.empty()) return;
  const QPointF point = mapToPanel(event->position());
  const QPointF wheelDelta = event->angleDelta();
  if (event->modifiers() & Qt::ShiftModifier) {
    viewport_.panBy(wheelDelta / 2);
  } else {
    viewport_.zoomBy(std::pow(1.4, wheelDelta.y() / 120), point);
    viewport_.panBy({wheelDelta.x() / 2, 0});
  }
  handleViewportChange();
  setHovered(viewport_.findElementAt(point));
}

void MatrixView::leaveEvent(QEvent* /*event*/) { setHovered({}); }

void MatrixView::keyPressEvent(QKeyEvent* event) {
  if (panelOrigins_.empty()) return event->ignore();
  const Shape& shape = content_.getShape();
  const bool isControlPressed = event->modifiers() & Qt::ControlModifier;
  // When zoomed out, a step is a few pixels, so that the cursor visibly moves.
  const Index rowStep = std::ceil(4 / viewport_.getCellSize().height());
  const Index colStep = std::ceil(4 / viewport_.getCellSize().width());
  const Index pageRows = std::max<Index>(1, viewport_.getVisibleRect().rows - 1);
  ElementIndex next = current_;
  switch (event->key()) {
    case Qt::Key_Up: next.row -= isControlPressed ? shape.rows : rowStep; break;
    case Qt::Key_Down: next.row += isControlPressed ? shape.rows : rowStep; break;
    case Qt::Key_Left: next.col -= isControlPressed ? shape.cols : colStep; break;
    case Qt::Key_Right: next.col += isControlPressed ? shape.cols : colStep; break;
    case Qt::Key_PageUp: next.row -= pageRows; break;
    case Qt::Key_PageDown: next.row += pageRows; break;
    case Qt::Key_Home: next = {next.batchIndex, isControlPressed ? 0 : next.row, 0}; break;
    case Qt::Key_End: next = {next.batchIndex, isControlPressed ? shape.rows : next.row, shape.cols}; break;
    case Qt::Key_BracketLeft: --next.batchIndex; break;
    case Qt::Key_BracketRight: ++next.batchIndex; break;
    case Qt::Key_Plus:
    case Qt::Key_Equal: return zoomBy(2);
    case Qt::Key_Minus: return zoomBy(0.5);
    case Qt::Key_0: return zoomToFit();
    case Qt::Key_Enter:
    case Qt::Key_Return: return viewport_.areNumbersVisible() ? emit activated(current_) : zoomTo(current_);
    default: return event->ignore();
  }
  setHovered({});
  moveCurrent({std::clamp<Index>(next.batchIndex, 0, shape.batch - 1), std::clamp<Index>(next.row, 0, shape.rows - 1),
               std::clamp<Index>(next.col, 0, shape.cols - 1)},
              event->modifiers() & Qt::ShiftModifier && next.batchIndex == current_.batchIndex);
}

}  // namespace blascope

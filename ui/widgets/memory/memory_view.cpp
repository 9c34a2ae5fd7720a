#include "ui/widgets/memory/memory_view.h"

#include <QApplication>
#include <QMouseEvent>
#include <cmath>

namespace blascope {

MemoryView::MemoryView(Callbacks callbacks) : callbacks_(std::move(callbacks)) {
  setMouseTracking(true);
  setFocusPolicy(Qt::StrongFocus);
}

void MemoryView::mousePressEvent(QMouseEvent* event) {
  if (event->button() == Qt::LeftButton) pressPosition_ = event->position();
  isDragging_ = false;
}

void MemoryView::mouseMoveEvent(QMouseEvent* event) {
  if (!pressPosition_) return callbacks_.onHover(findBytesAt(event->position()));
  const QPointF delta = event->position() - *pressPosition_;
  if (!isDragging_ && delta.manhattanLength() < QApplication::startDragDistance()) return;
  isDragging_ = true;
  pressPosition_ = event->position();
  panBy(delta);
}

void MemoryView::mouseReleaseEvent(QMouseEvent* event) {
  if (const Range bytes = findBytesAt(event->position()); pressPosition_ && !isDragging_ && !bytes.empty())
    callbacks_.onSelect(cursor_ = bytes);
  pressPosition_.reset();
}

void MemoryView::mouseDoubleClickEvent(QMouseEvent* event) {
  if (const Range bytes = findBytesAt(event->position()); !bytes.empty()) zoomTo(bytes.begin);
}

void MemoryView::wheelEvent(QWheelEvent* event) {
  if (isFullyReadable()) return event->ignore();
  zoomBy(std::pow(1.5, event->angleDelta().y() / 120.0), event->position());
}

void MemoryView::leaveEvent(QEvent* /*event*/) { callbacks_.onHover({}); }

void MemoryView::focusInEvent(QFocusEvent* event) {
  if (event->reason() == Qt::TabFocusReason || event->reason() == Qt::BacktabFocusReason)
    callbacks_.onHover(cursor_ = moveToNeighbour(cursor_, 0, 0));
}

void MemoryView::moveCursor(int rowDelta, int colDelta) {
  cursor_ = moveToNeighbour(cursor_, rowDelta, colDelta);
  callbacks_.onHover(cursor_);
  if (!cursor_.empty()) callbacks_.onSelect(cursor_);
}

void MemoryView::keyPressEvent(QKeyEvent* event) {
  switch (event->key()) {
    case Qt::Key_Left: return moveCursor(0, -1);
    case Qt::Key_Right: return moveCursor(0, 1);
    case Qt::Key_Up: return moveCursor(-1, 0);
    case Qt::Key_Down: return moveCursor(1, 0);
    case Qt::Key_Plus:
    case Qt::Key_Equal: return zoomBy(2, QRectF(rect()).center());
    case Qt::Key_Minus: return zoomBy(0.5, QRectF(rect()).center());
    case Qt::Key_0: return zoomToFit();
    case Qt::Key_Return:
    case Qt::Key_Enter: return zoomTo(cursor_.begin);
    default: event->ignore();
  }
}

}  // namespace blascope

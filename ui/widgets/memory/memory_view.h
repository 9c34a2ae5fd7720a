#pragma once

#include <QWidget>
#include <functional>

#include "ui/widgets/memory/byte_painting.h"

namespace blascope {

/// A view of one operand's memory that supports hover, zoom and pan, by mouse or keyboard.
class MemoryView : public QWidget {
 public:
  /// Callbacks into the card that contains the view.
  struct Callbacks {
    std::function<ByteHighlights()> getHighlights;
    std::function<void(Range bytes)> onHover;  ///< `bytes` is empty when the pointer has left.
    std::function<void(Range bytes)> onSelect;
  };
  explicit MemoryView(Callbacks callbacks);

  /// Scrolls `byte` into view, and zooms in until it is readable.
  virtual void zoomTo(Index byte) = 0;
  virtual void zoomToFit() = 0;

 protected:
  /// The bytes drawn at `point`; empty if there are none.
  virtual Range findBytesAt(QPointF point) const = 0;
  virtual void zoomBy(double factor, QPointF anchor) = 0;
  virtual void panBy(QPointF pixels) = 0;
  /// True if everything is visible and readable, so that wheel events go to the page.
  virtual bool isFullyReadable() const = 0;
  /// Returns the element adjacent to `bytes`, and scrolls it into view. If `bytes` is empty, returns the first.
  virtual Range moveToNeighbour(Range bytes, int rowDelta, int colDelta) = 0;

  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void leaveEvent(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void focusInEvent(QFocusEvent* event) override;

  ByteHighlights getHighlights() const { return callbacks_.getHighlights(); }

 private:
  void moveCursor(int rowDelta, int colDelta);

  Callbacks callbacks_;
  Range cursor_;
  std::optional<QPointF> pressPosition_;
  bool isDragging_ = false;
};

}  // namespace blascope

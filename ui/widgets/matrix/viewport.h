#pragma once

#include <QRectF>
#include <optional>

#include "engine/core/matrix/view.h"

namespace blascope {

/// The part of a matrix that fills a panel, and the position of each element. Points are relative to the panel's
/// corner. Cells are square when zoomed out, except that a thin matrix is stretched until it is visible.
class Viewport {
 public:
  /// Preserves zoom and pan if the row and column counts are unchanged.
  void setShape(const Shape& shape);
  void setBatchIndex(Index batchIndex);
  /// `lineHeight` is the font's line height, which determines the size of a cell that shows a number.
  /// If `isStretched`, the whole matrix fills `size`, whatever the shape of its cells.
  void setAvailableSize(QSizeF size, double lineHeight, bool isStretched = false);

  const Shape& getShape() const { return shape_; }
  Index getBatchIndex() const { return batchIndex_; }
  QSizeF getCellSize() const { return cellSize_; }
  /// The part of the panel that cells cover.
  QRectF getArea() const;
  /// The elements that are fully or partly visible.
  Rect getVisibleRect() const;
  QRectF getRect(const Rect& elements) const;
  QRectF getRect(const ElementIndex& element) const {
    return getRect({element.batchIndex, element.row, element.col, 1, 1});
  }
  std::optional<ElementIndex> findElementAt(QPointF point) const;
  ElementIndex findNearestElement(QPointF point) const;
  bool areNumbersVisible() const;
  /// True if a cell holds at least a number of three characters.
  bool areShortNumbersVisible() const;
  bool isFullyVisible() const;

  void zoomToFit();
  /// The element under `anchor` stays in position.
  void zoomBy(double factor, QPointF anchor);
  void panBy(QPointF pixels);
  /// Pans by the minimum distance that makes `element` visible.
  void ensureVisible(const ElementIndex& element);
  /// Zooms in until the value of `element` is readable.
  void zoomTo(const ElementIndex& element);

 private:
  void updateLayout();

  Shape shape_{1, 0, 0};
  Index batchIndex_ = 0;
  QSizeF availableSize_{1, 1};
  double lineHeight_ = 15;
  bool isStretched_ = false;
  double zoom_ = 1;
  QPointF origin_;  ///< The column and row at the panel's corner.
  QSizeF cellSize_{1, 1};
};

}  // namespace blascope

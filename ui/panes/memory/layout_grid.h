#pragma once

#include <QImage>
#include <QVariantAnimation>

#include "ui/widgets/matrix/viewport.h"
#include "ui/widgets/memory/memory_view.h"

namespace blascope {

/// A view of memory as the matrix it denotes, each element in the colour of its bytes. When the view changes, small
/// matrices animate their elements to the new positions.
class LayoutGrid : public MemoryView {
 public:
  enum class Side { stored, call };
  LayoutGrid(Side side, Callbacks callbacks);

  /// `view` is one batch entry, or empty. A column vector is drawn as a row, to use less height. A null `map` releases
  /// the outcome.
  void setView(MapPtr map, const View& view, Index batchIndex);
  /// The height at which the element values are easy to read.
  int getPreferredHeight() const;
  /// The rectangle of `element`, in the widget's coordinates.
  QRectF getElementRect(const ElementIndex& element) const;
  bool isAnimating() const { return animation_.state() == QAbstractAnimation::Running; }
  void zoomTo(Index byte) override;
  void zoomToFit() override;

 protected:
  Range findBytesAt(QPointF point) const override;
  void zoomBy(double factor, QPointF anchor) override;
  void panBy(QPointF pixels) override;
  bool isFullyReadable() const override { return viewport_.isFullyVisible() && viewport_.areNumbersVisible(); }
  Range moveToNeighbour(Range bytes, int rowDelta, int colDelta) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* /*event*/) override { updateViewport(); }

 private:
  void updateViewport();
  void invalidateImage();
  void startAnimation(const View& oldView, const Viewport& oldViewport, QPointF oldOffset);
  std::optional<ElementIndex> findElement(Range bytes) const;
  Range getByteRange(const ElementIndex& element) const;
  bool isZoomedIn() const;
  /// Short numbers fit at a lower zoom than the viewport requires for all numbers.
  bool areValuesVisible() const;
  bool isHazard(const inspect::MemoryElement& element) const {
    return side_ == Side::call && map_->isHazardous(element);
  }
  /// True on a launch's side for an element that no thread accesses.
  bool isSkippedByLaunch(const inspect::MemoryElement& element) const;

  // The paint functions are in layout_grid_painting.cpp, and use the viewport's coordinates.
  void paintCells(QPainter& painter) const;
  void paintImplicitElement(QPainter& painter, const QRectF& rect, const ElementIndex& index,
                            inspect::WorkBudget& budget) const;
  void paintDownsampled(QPainter& painter) const;
  void paintHighlights(QPainter& painter, const ByteHighlights& highlights) const;
  /// A launch has no view of the operand, so its reads are marked one by one.
  void paintLaunchReads(QPainter& painter, const std::vector<inspect::Region>& reads) const;
  void paintScrollPosition(QPainter& painter) const;

  Side side_;
  MapPtr map_;
  View view_{.shape = {1, 0, 0}};  ///< The view as it is drawn.
  bool isTransposed_ = false;
  Index batchIndex_ = 0;
  Viewport viewport_;
  QPointF offset_;      ///< The viewport's offset in the widget.
  QImage cachedImage_;  ///< Null if it must be redrawn.
  QVariantAnimation animation_;
  std::map<ElementIndex, QRectF> startRects_;  ///< The start of each animated element, in the widget's coordinates.
};

}  // namespace blascope

#pragma once

#include "ui/widgets/memory/byte_painting.h"

namespace blascope {

/// An operand's memory in address order: elements when zoomed in, and blocks of them when zoomed out.
class AddressStrip {
 public:
  enum class Style {
    line,     ///< One line without labels.
    wrapped,  ///< As many lines as fit, with addresses and an underline for what the call accesses.
  };
  AddressStrip(MapPtr map, Style style);

  const inspect::MemoryMap& getMap() const { return *map_; }
  Range getVisibleRange() const { return visibleRange_; }
  /// `elements` is clamped to the map's range. Call layOut() afterwards.
  void setVisibleRange(Range elements);
  void layOut(const QRectF& area, const QFont& font);

  QRectF getBounds() const;
  bool areNumbersVisible() const { return areNumbersVisible_; }
  /// The elements of the slot at a point.
  std::optional<Range> findElementsAt(QPointF point) const;
  QRectF getElementRect(Index element) const;

  void paint(QPainter& painter, const ByteHighlights& highlights) const;

 private:
  /// The slot width that a sample of the visible values needs.
  ValueWidths computeWidestValue() const;
  QRectF getSlotRect(Index slot) const;
  void paintBlock(QPainter& painter, Index slot) const;
  void paintAccessBracket(QPainter& painter, Index slot) const;
  void paintBars(QPainter& painter, const std::vector<inspect::Region>& regions, bool isAbove) const;
  void paintOutlines(QPainter& painter, Range bytes, const QColor& color) const;
  void paintAddresses(QPainter& painter) const;

  MapPtr map_;
  Style style_;
  Range visibleRange_;
  QFont font_;
  std::vector<inspect::MemoryMap::Bucket> blocks_;  ///< Indexed by slot.
  Index firstElement_ = 0, elementsPerSlot_ = 1, slotsPerLine_ = 1;
  QPointF origin_;
  QSizeF slotSize_;
  double linePitch_ = 0;
  bool areNumbersVisible_ = false;
};

}  // namespace blascope

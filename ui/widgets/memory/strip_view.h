#pragma once

#include "ui/widgets/memory/address_strip.h"
#include "ui/widgets/memory/memory_view.h"

namespace blascope {

/// An address strip that zooms from the entire allocation down to single elements.
class StripView : public MemoryView {
 public:
  using MemoryView::MemoryView;

  /// Preserves zoom and pan if the address range is unchanged. A null `map` releases the outcome.
  void setMap(MapPtr map);
  const AddressStrip& getStrip() const { return *strip_; }
  void zoomTo(Index byte) override;
  void zoomToFit() override { setVisibleRange(fullRange_); }

 protected:
  Range findBytesAt(QPointF point) const override;
  void zoomBy(double factor, QPointF anchor) override;
  void panBy(QPointF pixels) override;
  bool isFullyReadable() const override {
    return !strip_ || (strip_->getVisibleRange() == fullRange_ && strip_->areNumbersVisible());
  }
  Range moveToNeighbour(Range bytes, int rowDelta, int colDelta) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* /*event*/) override { setVisibleRange(visibleRange_); }

 private:
  void setVisibleRange(Range elements);

  std::optional<AddressStrip> strip_;
  Range fullRange_, visibleRange_;
  double panRemainder_ = 0;  ///< The fraction of an element that dragging has not yet applied.
};

}  // namespace blascope

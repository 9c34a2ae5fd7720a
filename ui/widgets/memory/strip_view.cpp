#include "ui/widgets/memory/strip_view.h"

#include <QPainter>
#include <algorithm>
#include <cmath>

namespace blascope {

constexpr Index minVisibleElements = 8;

void StripView::setMap(MapPtr map) {
  if (!map) return strip_.reset();
  if (std::exchange(fullRange_, map->getElementRange()) != fullRange_) visibleRange_ = fullRange_;
  strip_.emplace(std::move(map), AddressStrip::Style::wrapped);
  setVisibleRange(visibleRange_);
}

void StripView::setVisibleRange(Range elements) {
  if (!strip_) return;
  strip_->setVisibleRange(elements);
  strip_->layOut(QRectF(rect()).adjusted(4, 0, -4, 0), font());
  visibleRange_ = strip_->getVisibleRange();
  parentWidget()->update();  // The parent paints the strip's caption.
}

void StripView::zoomTo(Index byte) {
  if (isFullyReadable()) return;
  const Index element = inspect::floorDiv(byte, strip_->getMap().getElementSize());
  setVisibleRange({element - minVisibleElements / 2, element + minVisibleElements / 2});
}

Range StripView::findBytesAt(QPointF point) const {
  const auto elements = strip_ ? strip_->findElementsAt(point) : std::nullopt;
  if (!elements) return {};
  return {elements->begin * strip_->getMap().getElementSize(), elements->end * strip_->getMap().getElementSize()};
}

void StripView::zoomBy(double factor, QPointF anchor) {
  if (!strip_) return;
  const Index middle = visibleRange_.begin + visibleRange_.size() / 2;
  const Index pivot = strip_->findElementsAt(anchor).value_or(Range{middle}).begin;
  const double exactCount = visibleRange_.size() / factor;
  const Index count =
      std::max<Index>(minVisibleElements,
                      std::min<double>(factor > 1 ? std::floor(exactCount) : std::ceil(exactCount), fullRange_.size()));
  const Index begin =
      pivot - std::llround(static_cast<double>(pivot - visibleRange_.begin) * count / visibleRange_.size());
  setVisibleRange({begin, begin + count});
}

void StripView::panBy(QPointF pixels) {
  if (!strip_) return;
  const double elementWidth = strip_->getBounds().height() > 2 * strip_->getElementRect(visibleRange_.begin).height()
                                  ? strip_->getElementRect(visibleRange_.begin).width()
                                  : strip_->getBounds().width() / visibleRange_.size();
  double integerPart = 0;
  panRemainder_ = std::modf(panRemainder_ - pixels.x() / elementWidth, &integerPart);
  setVisibleRange(
      {visibleRange_.begin + static_cast<Index>(integerPart), visibleRange_.end + static_cast<Index>(integerPart)});
}

Range StripView::moveToNeighbour(Range bytes, int rowDelta, int colDelta) {
  if (!strip_) return {};
  const Index size = strip_->getMap().getElementSize();
  const Index requested = bytes.empty() ? 0 : inspect::floorDiv(bytes.begin, size) + colDelta + rowDelta;
  const Index element = std::clamp(requested, fullRange_.begin, fullRange_.end - 1);
  const Index shift = element - std::clamp(element, visibleRange_.begin, visibleRange_.end - 1);
  setVisibleRange({visibleRange_.begin + shift, visibleRange_.end + shift});
  return {element * size, (element + 1) * size};
}

void StripView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  if (strip_) strip_->paint(painter, getHighlights());
}

}  // namespace blascope

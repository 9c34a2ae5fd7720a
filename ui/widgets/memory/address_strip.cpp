#include "ui/widgets/memory/address_strip.h"

#include <QPainter>
#include <algorithm>
#include <cmath>

#include "engine/core/base/text.h"
#include "ui/core/text.h"
#include "ui/core/theme.h"
#include "ui/widgets/matrix/panel_painting.h"

namespace blascope {
namespace {

constexpr double barHeight = 4, barGap = 2;
constexpr double minSlotWidth = 3;

/// The stride, in elements, between consecutive rows or columns of `storage`, or 1.
Index getLeadingStride(const ResolvedOperand& storage) {
  const View& view = storage.view;
  if (view.packing != Packing::none || storage.rank < 2) return 1;
  const bool isBanded = std::max(view.stored.below, view.stored.above) < Band::unbounded;
  return std::max<Index>(1, std::abs(view.isRowMajorLike() ? view.rowStride : view.colStride) + (isBanded ? 1 : 0));
}

}  // namespace

AddressStrip::AddressStrip(MapPtr map, Style style)
    : map_(std::move(map)), style_(style), visibleRange_(map_->getElementRange()) {}

void AddressStrip::setVisibleRange(Range elements) {
  const Range fullRange = map_->getElementRange();
  const Index count = std::clamp<Index>(elements.size(), 1, fullRange.size());
  const Index begin = std::clamp(elements.begin, fullRange.begin, fullRange.end - count);
  visibleRange_ = {begin, begin + count};
}

ValueWidths AddressStrip::computeWidestValue() const {
  constexpr Index maxSampleCount = 64;
  inspect::WorkBudget budget{maxSampleCount * 16};
  ValueWidths widest;
  for (Index index = visibleRange_.begin; index < visibleRange_.end;
       index += ceilDiv(visibleRange_.size(), maxSampleCount))
    if (const auto value =
            map_->loadValue(map_->getElement(index * map_->getElementSize(), map_->getOperand().view.type), budget)
                .value)
      widest = std::ranges::max(widest, computeValueWidths(font_, *value), {}, &ValueWidths::preferred);
  return widest;
}

void AddressStrip::layOut(const QRectF& area, const QFont& font) {
  font_ = makeCellFont(font);
  const QFontMetricsF metrics(font_);
  const double textHeight = std::ceil(metrics.height());
  const double barsHeight = 2 * (barHeight + barGap);
  const bool hasRoomForNumbers = visibleRange_.size() * minSlotWidth * textHeight <= area.width() * area.height();
  const ValueWidths widestValue = hasRoomForNumbers ? computeWidestValue() : ValueWidths{};
  const double readableWidth = std::max(
      (isComplex(map_->getOperand().view.type) || !map_->getOperand().pointers.empty() ? 3.2 : 1.75) * textHeight,
      widestValue.preferred);
  const Index count = visibleRange_.size();
  const bool wraps = style_ == Style::wrapped && count * readableWidth > area.width();
  const double gutter = wraps ? metrics.horizontalAdvance(toQString(formatInteger(visibleRange_.end))) + 6 : 0;
  const Index leadingStride = visibleRange_.begin == 0 ? getLeadingStride(map_->getOperand()) : 1;

  // Lines that end with the operand's rows or columns are easier to read.
  Index lineCount = 1;
  slotsPerLine_ = count;
  for (const auto& [minWidth, minHeight] :
       {std::pair(readableWidth, textHeight + 2), std::pair(2 * minSlotWidth, 12.0)}) {
    const Index maxSlotsPerLine = std::max<Index>(1, (area.width() - gutter) / minWidth);
    const Index maxLines = area.height() / (minHeight + barsHeight + 1);
    if (!wraps || lineCount > 1 || count > maxSlotsPerLine * maxLines) continue;
    const Index minLines = minWidth == readableWidth
                               ? ceilDiv(count, maxSlotsPerLine)
                               : std::max(ceilDiv(count, maxSlotsPerLine), std::min<Index>(maxLines, 3));
    slotsPerLine_ = ceilDiv(count, minLines);
    const Index alignedCount =
        std::min(roundUp(slotsPerLine_, leadingStride), maxSlotsPerLine / leadingStride * leadingStride);
    if (alignedCount > 0 && ceilDiv(count, alignedCount) <= maxLines) slotsPerLine_ = alignedCount;
    lineCount = ceilDiv(count, slotsPerLine_);
  }
  const double indent = lineCount > 1 ? gutter : 0;
  const double width = std::max(minSlotWidth, area.width() - indent);
  elementsPerSlot_ = lineCount > 1 ? 1 : ceilDiv(count, static_cast<Index>(width / minSlotWidth));
  firstElement_ = inspect::floorDiv(visibleRange_.begin, elementsPerSlot_) *
                  elementsPerSlot_;  // No block straddles the start of the allocation.
  const Index slotCount = ceilDiv(visibleRange_.end - firstElement_, elementsPerSlot_);
  if (lineCount == 1) slotsPerLine_ = slotCount;

  const double captionHeight = style_ == Style::wrapped && lineCount == 1 ? textHeight : 0;
  const double height =
      std::floor(std::clamp((area.height() - captionHeight) / lineCount - barsHeight - 1, 8.0, 2.5 * textHeight));
  slotSize_ = {std::min(width / slotsPerLine_, 2.2 * readableWidth), height};
  if (slotSize_.width() >= 8) slotSize_.setWidth(std::floor(slotSize_.width()));
  linePitch_ = height + barsHeight + 1;
  const double margin = style_ == Style::wrapped ? (width - slotSize_.width() * slotsPerLine_) / 2 : 0;
  origin_ = {std::round(area.left() + indent + margin),
             std::round(area.center().y() - (lineCount * linePitch_ + captionHeight) / 2 + barHeight + barGap)};
  areNumbersVisible_ = elementsPerSlot_ == 1 &&
                       slotSize_.width() >= std::max(widestValue.minimum, 0.6 * readableWidth) && height >= textHeight;

  blocks_.clear();
  inspect::WorkBudget budget;
  for (Index slot = 0; slot < slotCount; ++slot) {
    const Index begin = firstElement_ + slot * elementsPerSlot_;
    auto& block =
        blocks_.emplace_back(map_->computeBucket({begin, std::min(begin + elementsPerSlot_, visibleRange_.end)}));
    if (areNumbersVisible_) block.element = map_->loadValue(block.element, budget);
  }
}

QRectF AddressStrip::getSlotRect(Index slot) const {
  const Index line = slot / slotsPerLine_, column = slot % slotsPerLine_;
  const double left = std::round(column * slotSize_.width()), right = std::round((column + 1) * slotSize_.width());
  return {origin_ + QPointF(left, line * linePitch_), QSizeF(right - left, slotSize_.height())};
}

QRectF AddressStrip::getBounds() const {
  return getSlotRect(slotsPerLine_ - 1) | getSlotRect(0) | getSlotRect(std::ssize(blocks_) - 1);
}

QRectF AddressStrip::getElementRect(Index element) const {
  return getSlotRect((element - firstElement_) / elementsPerSlot_);
}

std::optional<Range> AddressStrip::findElementsAt(QPointF point) const {
  point -= origin_ - QPointF(0, barHeight + barGap);
  const Index column = std::floor(point.x() / slotSize_.width()), line = std::floor(point.y() / linePitch_);
  const Index slot = line * slotsPerLine_ + column;
  if (column < 0 || column >= slotsPerLine_ || line < 0 || slot >= std::ssize(blocks_)) return {};
  return Range{firstElement_ + slot * elementsPerSlot_,
               std::min(firstElement_ + (slot + 1) * elementsPerSlot_, visibleRange_.end)};
}

void AddressStrip::paintBlock(QPainter& painter, Index slot) const {
  const auto& block = blocks_[slot];
  QRectF rect = getSlotRect(slot).adjusted(0, 0, slotSize_.width() >= 6 ? -1 : 0, 0);
  const bool isOutOfBounds = block.element.state >= inspect::ElementState::beforeStart;
  // A block's fraction of padding is drawn above its elements, and has a minimum height.
  if (block.element.index && !isOutOfBounds &&
      (block.fillFraction < 1 || (block.isHazard && block.element.state == inspect::ElementState::initialized))) {
    paintSwatch(painter, rect, map_->getOperand(), {.state = inspect::ElementState::padding}, block.isHazard);
    rect.setTop(rect.top() + std::round(std::clamp((1 - block.fillFraction) * rect.height(), 3.0,
                                                   std::max(3.0, rect.height() - 3))));
  }
  inspect::MemoryElement element = block.element;
  const View& view = map_->getOperand().view;
  // The element that represents a block is arbitrary, and its shade would cause aliasing stripes.
  if (element.index && view.shape.cols > 1 && view.shape.rows > 1 &&
      4 * elementsPerSlot_ > getLeadingStride(map_->getOperand()) && elementsPerSlot_ > 1)
    (view.isRowMajorLike() ? element.index->col : element.index->row) =
        (view.isRowMajorLike() ? view.shape.cols : view.shape.rows) / 2;
  paintElement(painter, rect, *map_, element, block.isHazard);
}

void AddressStrip::paintAccessBracket(QPainter& painter, Index slot) const {
  const auto& block = blocks_[slot];
  if (!block.accessedIndex) return;
  const auto getLineKey = [&](const ElementIndex& element) {
    return std::pair(element.batchIndex, map_->getArgument().parameter->transposed ? element.row : element.col);
  };
  const auto isInSameLine = [&](Index other) {
    return other >= 0 && other < std::ssize(blocks_) && blocks_[other].accessedIndex &&
           getLineKey(*blocks_[other].accessedIndex) == getLineKey(*block.accessedIndex);
  };
  // When zoomed in, the underline is one bracket for each column of the matrix as the call reads it.
  const bool isBracketStart = slotSize_.width() >= 10 && !isInSameLine(slot - 1),
             isBracketEnd = slotSize_.width() >= 10 && !isInSameLine(slot + 1);
  const QRectF rect = getSlotRect(slot).adjusted(isBracketStart ? 2 : 0, 0, isBracketEnd ? -3 : 0, 0);
  const QColor color = block.isHazard ? getTheme().error : getTheme().muted;
  const double y = rect.bottom() + barGap + barHeight - 1;
  painter.fillRect(QRectF(rect.left(), y, rect.width(), 1), color);
  if (isBracketStart) painter.fillRect(QRectF(rect.left(), y - 4, 1, 4), color);
  if (isBracketEnd) painter.fillRect(QRectF(rect.right() - 1, y - 4, 1, 4), color);
}

void AddressStrip::paintBars(QPainter& painter, const std::vector<inspect::Region>& regions, bool isAbove) const {
  for (const inspect::Region& region : regions) {
    if (region.operand != map_->getArgument().operand) continue;
    // A narrower type uses only part of an element.
    const Index partCount = elementsPerSlot_ == 1 && slotSize_.width() >= 12
                                ? std::clamp<Index>(map_->getElementSize() / getElementSize(region.view.type), 1, 4)
                                : 1;
    const double inset = slotSize_.width() >= 12 * partCount ? 1 : 0;
    for (Index slot = 0; slot < std::ssize(blocks_); ++slot)
      for (Index partIndex = 0; partIndex < partCount; ++partIndex) {
        const Range bytes = blocks_[slot].bytes;
        const Index size = bytes.size() / partCount;
        if (!region.findElement({bytes.begin + partIndex * size, bytes.begin + (partIndex + 1) * size})) continue;
        const QRectF rect = getSlotRect(slot);
        const double width = rect.width() / partCount;
        painter.fillRect(
            QRectF(rect.left() + partIndex * width + inset,
                   isAbove ? rect.top() - barGap - barHeight : rect.bottom() + barGap, width - 3 * inset, barHeight),
            isAbove ? getTheme().expected : getTheme().read);
      }
  }
}

void AddressStrip::paintOutlines(QPainter& painter, Range bytes, const QColor& color) const {
  bytes = bytes.intersect({blocks_.front().bytes.begin, blocks_.back().bytes.end});
  if (bytes.empty()) return;
  const auto getSlot = [&](Index byte) {
    return (byte - blocks_.front().bytes.begin) / (elementsPerSlot_ * map_->getElementSize());
  };
  const Index last = getSlot(bytes.end - 1);
  for (Index slot = getSlot(bytes.begin); slot <= last; slot = roundUp(slot + 1, slotsPerLine_))
    paintOutline(
        painter,
        (getSlotRect(slot) | getSlotRect(std::min(last, roundUp(slot + 1, slotsPerLine_) - 1))).adjusted(0, 0, -2, -1),
        color);
}

void AddressStrip::paintAddresses(QPainter& painter) const {
  painter.setPen(getTheme().muted);
  const auto formatIndex = [](Index element) { return toQString(formatInteger(element)); };
  if (slotsPerLine_ < std::ssize(blocks_)) {
    for (Index slot = 0; slot < std::ssize(blocks_); slot += slotsPerLine_)
      painter.drawText(QRectF(origin_.x() - 5, getSlotRect(slot).center().y(), 0, 0),
                       Qt::AlignRight | Qt::AlignVCenter | Qt::TextDontClip, formatIndex(firstElement_ + slot));
    return;
  }
  if (visibleRange_.size() == 1) return;
  const QRectF captionRect(origin_.x(), origin_.y() + slotSize_.height() + barGap + barHeight + 1, getBounds().width(),
                           40);
  painter.drawText(captionRect, Qt::AlignLeft, formatIndex(visibleRange_.begin));
  painter.drawText(captionRect, Qt::AlignRight, formatIndex(visibleRange_.end - 1));
  const QString scaleText = "blocks of " + formatIndex(elementsPerSlot_);
  if (elementsPerSlot_ > 1 &&
      captionRect.width() >
          painter.fontMetrics().horizontalAdvance(scaleText + formatIndex(visibleRange_.end).repeated(2)) + 24)
    painter.drawText(captionRect, Qt::AlignHCenter, scaleText);
}

void AddressStrip::paint(QPainter& painter, const ByteHighlights& highlights) const {
  if (blocks_.empty()) return;
  painter.setFont(font_);
  for (Index slot = 0; slot < std::ssize(blocks_); ++slot) {
    paintBlock(painter, slot);
    if (style_ == Style::wrapped) paintAccessBracket(painter, slot);
  }
  if (style_ == Style::wrapped) paintAddresses(painter);
  paintBars(painter, highlights.expected, true);
  paintBars(painter, highlights.read, false);
  paintOutlines(painter, highlights.finding, getTheme().error);
  paintOutlines(painter, highlights.target, getTheme().text);
  paintOutlines(painter, highlights.hovered, getTheme().accent);
}

}  // namespace blascope

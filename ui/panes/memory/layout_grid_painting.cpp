#include <QPainter>
#include <algorithm>
#include <random>

#include "engine/analysis/check/kernel_check_result.h"
#include "engine/analysis/inspect/element_explanation.h"
#include "engine/core/base/text.h"
#include "ui/core/text.h"
#include "ui/core/theme.h"
#include "ui/panes/memory/layout_grid.h"
#include "ui/widgets/matrix/panel_painting.h"

namespace blascope {
namespace {

/// The downsampled image takes one sample per this many pixels on each axis.
constexpr double pixelsPerSample = 2;
constexpr double skippedOpacity = 0.2;

template <class Visit>
void forEachElementIndex(const Rect& elements, Visit visit) {
  for (Index row = elements.row; row < elements.row + elements.rows; ++row)
    for (Index col = elements.col; col < elements.col + elements.cols; ++col) visit(ElementIndex{0, row, col});
}

QRectF interpolateRect(const QRectF& from, const QRectF& to, double progress) {
  return {from.topLeft() + (to.topLeft() - from.topLeft()) * progress,
          from.size() + (to.size() - from.size()) * progress};
}

bool isMirroredElement(const View& view, const ElementIndex& index) {
  return view.mirror != Mirror::none && view.isStored(index.col, index.row);
}

}  // namespace

bool LayoutGrid::isSkippedByLaunch(const inspect::MemoryElement& element) const {
  return side_ == Side::call && map_->getLaunchAccess() && map_->getReplay().getCheckResult().kernel->isRecorded &&
         element.state == inspect::ElementState::initialized && !map_->isAccessedByLaunch(element.getByteRange());
}

void LayoutGrid::paintLaunchReads(QPainter& painter, const std::vector<inspect::Region>& reads) const {
  constexpr Index maxMarksPerRegion = 512;
  painter.setPen(QPen(getTheme().read, 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
  painter.setBrush(Qt::NoBrush);
  for (const inspect::Region& region : reads) {
    if (region.operand != map_->getArgument().operand) continue;
    for (Index row = 0; row < region.rect.rows; row += ceilDiv(region.rect.rows, maxMarksPerRegion)) {
      const Index byte = region.view.getAddress({0, row, 0});
      const auto index = findElement({byte, byte + 1});
      if (!index || !viewport_.getArea().contains(viewport_.getRect(*index).center())) continue;
      const QRectF rect = viewport_.getRect(*index);
      if (isZoomedIn())
        painter.drawRect(rect.adjusted(0, 0, -1, -1));
      else if (region.rect.rows == 1)
        paintOutline(painter, rect.adjusted(-3, -3, 3, 3), getTheme().read);
      else
        painter.fillRect(QRectF(rect.topLeft(), rect.size().expandedTo({2, 2})), getTheme().read);
    }
  }
}

void LayoutGrid::paintImplicitElement(QPainter& painter, const QRectF& rect, const ElementIndex& index,
                                      inspect::WorkBudget& budget) const {
  if (isMirroredElement(view_, index)) {
    inspect::MemoryElement element = *map_->findElement(view_, {0, index.col, index.row});
    if (areValuesVisible()) element = map_->loadValue(element, budget);
    if (element.value && view_.mirror == Mirror::hermitian) element.value = std::conj(*element.value);
    const double opacity = painter.opacity();
    painter.setOpacity(0.35 * opacity);
    paintElement(painter, rect, *map_, element, false);
    return painter.setOpacity(opacity);
  }
  painter.fillRect(rect, blendColors(getTheme().surface, getTheme().border, 0.16));
  if (!areValuesVisible()) return;
  const bool isZero = side_ == Side::call ? !map_->isAfterStep() : map_->getOperand().isViewComplete();
  painter.setPen(blendColors(getTheme().muted, getTheme().surface, 0.3));
  painter.drawText(rect, Qt::AlignCenter, view_.unitDiagonal && index.row == index.col ? "1" : isZero ? "0" : "·");
}

void LayoutGrid::paintCells(QPainter& painter) const {
  const double progress = isAnimating() ? animation_.currentValue().toDouble() : 1;
  inspect::WorkBudget budget;
  forEachElementIndex(viewport_.getVisibleRect(), [&](const ElementIndex& index) {
    QRectF rect = viewport_.getRect(index);
    const auto startRect = isAnimating() ? startRects_.find(index) : startRects_.end();
    if (startRect != startRects_.end()) rect = interpolateRect(startRect->second.translated(-offset_), rect, progress);
    painter.setOpacity(startRect != startRects_.end() ? 1 : progress);
    rect.adjust(0, 0, -1, -1);
    auto element = map_->findElement(view_, index);
    if (!element) return paintImplicitElement(painter, rect, index, budget);
    if (areValuesVisible()) element = map_->loadValue(*element, budget);
    if (element->value && view_.conjugated) element->value = std::conj(*element->value);
    if (isSkippedByLaunch(*element)) painter.setOpacity(skippedOpacity);
    paintElement(painter, rect, *map_, *element, isHazard(*element));
  });
}

void LayoutGrid::paintDownsampled(QPainter& painter) const {
  const Rect elements = viewport_.getVisibleRect();
  const QRectF area = viewport_.getRect(elements);
  const auto computeSampleCount = [](double pixels, Index count) {
    return static_cast<int>(std::clamp<Index>(pixels / pixelsPerSample, 1, count));
  };
  QImage image(computeSampleCount(area.width(), elements.cols), computeSampleCount(area.height(), elements.rows),
               QImage::Format_RGB32);
  const QRgb emptyColor = blendColors(getTheme().surface, getTheme().border, 0.16).rgb();
  const auto getColor = [&](const ElementIndex& index) {
    const bool isReflected = !view_.isStored(index.row, index.col) && isMirroredElement(view_, index);
    const auto element = map_->findElement(view_, isReflected ? ElementIndex{0, index.col, index.row} : index);
    if (!element) return emptyColor;
    const QColor color = getElementColor(map_->getOperand(), *element, isHazard(*element));
    if (isSkippedByLaunch(*element)) return blendColors(getTheme().surface, color, skippedOpacity).rgb();
    return (isReflected ? blendColors(getTheme().surface, color, 0.35) : color).rgb();
  };
  // Evenly spaced samples can alias with a stride, and would then show a false pattern.
  std::minstd_rand rng;
  const auto sampleIndex = [&](Index begin, Index count, int block, int blockCount) {
    const Index first = count * block / blockCount, size = count * (block + 1) / blockCount - first;
    return begin + first + static_cast<Index>(rng() % size);
  };
  for (int y = 0; y < image.height(); ++y) {
    auto* pixels = reinterpret_cast<QRgb*>(image.scanLine(y));
    for (int x = 0; x < image.width(); ++x) {
      ElementIndex index{0, sampleIndex(elements.row, elements.rows, y, image.height()),
                         sampleIndex(elements.col, elements.cols, x, image.width())};
      // A band may be far narrower than a block.
      const Range rows{elements.row + elements.rows * y / image.height(),
                       elements.row + elements.rows * (y + 1) / image.height()};
      const Range storedRows = view_.stored.getRowRange(index.col).intersect(rows);
      if (!storedRows.empty()) index.row = std::clamp(index.row, storedRows.begin, storedRows.end - 1);
      pixels[x] = getColor(index);
    }
  }
  painter.drawImage(area, image);
  if (side_ == Side::stored) return;
  const double markerSize = map_->getHazardOffsets().size() > 8 ? 2.5 : 7;
  for (const Index byte : map_->getHazardOffsets())
    if (const auto index = findElement({byte, byte + 1}))
      if (const auto element = map_->findElement(view_, *index); isHazard(*element)) {
        const QPointF centre = viewport_.getRect(*index).center();
        painter.fillRect(QRectF(centre - QPointF(markerSize, markerSize) / 2, QSizeF(markerSize, markerSize)),
                         element->state == inspect::ElementState::padding
                             ? getTheme().error
                             : getElementColor(map_->getOperand(), *element, true));
      }
}

void LayoutGrid::paintHighlights(QPainter& painter, const ByteHighlights& highlights) const {
  const inspect::ArrayArgument& argument = map_->getArgument();
  const bool isStoredSide = side_ == Side::stored;
  const auto drawOutline = [&](const Rect& elements, const QColor& color) {
    const QRectF rect = viewport_.getRect(elements) & viewport_.getArea().adjusted(-9, -9, 9, 9);
    if (!rect.isEmpty()) paintOutline(painter, rect.adjusted(-1, -1, -1, -1), color);
  };
  // Elements that form a block in this grid get an outline. The other grid's are scattered here, and get bars.
  if (isZoomedIn() && viewport_.getCellSize().height() >= 10)
    forEachElementIndex(viewport_.getVisibleRect(), [&](const ElementIndex& index) {
      const QRectF rect = viewport_.getRect(index).adjusted(3, 2, -4, -3);
      const Range bytes = getByteRange(index);
      if (!bytes.intersect(highlights.finding).empty()) {
        painter.setPen(QPen(getTheme().error, 1));
        painter.setBrush(Qt::NoBrush);
        painter.drawRect(viewport_.getRect(index).adjusted(0, 0, -2, -2));
      }
      if (!inspect::overlapsBytes(isStoredSide ? highlights.read : highlights.expected, argument.operand, bytes))
        return;
      const double thickness = rect.height() >= 16 ? 3 : 2;
      painter.fillRect(
          QRectF(rect.left(), isStoredSide ? rect.bottom() - thickness : rect.top(), rect.width(), thickness),
          isStoredSide ? getTheme().read : getTheme().expected);
    });
  const bool isLaunchSide = !isStoredSide && map_->getLaunchAccess();
  if (isLaunchSide) paintLaunchReads(painter, highlights.read);
  for (const inspect::Region& region : isStoredSide ? highlights.expected : highlights.read) {
    if (isLaunchSide || region.operand != argument.operand || region.isMirrored ||
        (!isStoredSide && region.symbol != argument.symbol))
      continue;
    if (region.view.shape.batch > 1 && region.rect.batchIndex != batchIndex_) continue;
    const bool isTransposed = (!isStoredSide && argument.parameter->transposed) != isTransposed_;
    drawOutline(isTransposed ? region.rect.getTransposed() : region.rect,
                isStoredSide ? getTheme().expected : getTheme().read);
  }
  for (const auto& [bytes, color] :
       {std::pair(highlights.target, getTheme().text), std::pair(highlights.hovered, getTheme().accent)})
    if (const auto index = findElement(bytes)) drawOutline({0, index->row, index->col, 1, 1}, color);
}

void LayoutGrid::paintScrollPosition(QPainter& painter) const {
  const Rect elements = viewport_.getVisibleRect();
  const QString text = view_.shape.rows == 1 ? toQString(" from " + formatInteger(elements.col) + " ")
                                             : QString(" from [%1,%2] ").arg(elements.row).arg(elements.col);
  const QRectF rect = painter.boundingRect(viewport_.getArea(), Qt::AlignRight | Qt::AlignBottom, text);
  painter.fillRect(rect, getTheme().surface);
  painter.setPen(getTheme().muted);
  painter.drawText(rect, text);
}

}  // namespace blascope

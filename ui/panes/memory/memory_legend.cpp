#include "ui/panes/memory/memory_legend.h"

#include <QPainter>
#include <algorithm>
#include <cmath>

#include "engine/analysis/check/kernel_check_result.h"
#include "ui/core/element_colors.h"
#include "ui/core/text.h"
#include "ui/panes/memory/buffer_card.h"

namespace blascope {

constexpr double legendSwatchAspect = 1.3, legendLabelGap = 5;

void MemoryHeadings::setCallHeading(const QString& text) {
  setAccessibleName(text);
  update();
}

void MemoryHeadings::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setFont(makeBoldFont(makeCellFont(font())));
  painter.setPen(getTheme().muted);
  const auto edges = BufferCard::computeColumnEdges(page_.width());
  const std::array<QString, 3> titles{"As you stored it", "In memory", accessibleName()};
  for (int column = 0; column < 3; ++column)
    painter.drawText(QRect(edges[column], 0, edges[column + 1] - edges[column], height()), Qt::AlignCenter,
                     titles[column]);
  for (const int edge : {edges[1], edges[2]}) painter.drawText(QRect(edge - 20, 0, 40, height()), Qt::AlignCenter, "→");
}

MemoryLegend::MemoryLegend() {
  setAccessibleName("Memory legend");
  QSizePolicy policy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  policy.setHeightForWidth(true);
  setSizePolicy(policy);
  setToolTip(
      toHtml("Each row or column of an operand has a colour, which its bytes keep in all three views.\n"
             "The wheel zooms, a drag pans, and a double click zooms in to the numbers."));
}

void MemoryLegend::showStatus(const QString& statusText) {
  setAccessibleDescription(statusText);
  update();
}

void MemoryLegend::showEntries(const std::vector<MapPtr>& maps) {
  entries_ = {{"expected reads",
               [](QPainter& painter, const QRectF& rect) {
                 painter.fillRect(QRectF(rect.topLeft(), QSizeF(rect.width(), 4)), getTheme().expected);
               }},
              {"actual reads", [](QPainter& painter, const QRectF& rect) {
                 painter.fillRect(QRectF(rect.left(), rect.bottom() - 4, rect.width(), 4), getTheme().read);
               }}};
  if (!maps.empty() && !maps[0]->getLaunchAccess())
    entries_.emplace_back("used by the call", [](QPainter& painter, const QRectF& rect) {
      painter.drawPolyline(QPolygonF({rect.bottomLeft() - QPointF(0, 6), rect.bottomLeft() - QPointF(0, 2),
                                      rect.bottomRight() - QPointF(0, 2), rect.bottomRight() - QPointF(0, 6)}));
    });
  for (const MapPtr& map : maps) addStateEntries(*map);
  showStatus({});
  updateGeometry();
}

void MemoryLegend::addStateEntries(const inspect::MemoryMap& map) {
  const ResolvedOperand& storage = map.getOperand();
  const auto addEntry = [&](const QString& label, const inspect::MemoryElement& element, bool isHazard = false,
                            double opacity = 1) {
    if (std::ranges::contains(entries_, label, &Entry::label)) return;
    entries_.emplace_back(label, [=, isAssigned = storage.isAssigned](QPainter& painter, const QRectF& rect) {
      painter.setOpacity(opacity);
      paintSwatch(painter, rect, {.isAssigned = isAssigned}, element, isHazard);
      painter.setOpacity(1);
    });
  };
  using enum inspect::ElementState;
  const CheckResult& outcome = map.getReplay().getCheckResult();
  const Index storedBytes = storage.view.countStoredElements() * map.getElementSize();
  const Index usedBytes = std::min(storage.requiredBytes, storage.allocBytes);
  if (storage.allocBytes > storedBytes) addEntry("padding", {.state = padding});
  if (storage.allocBytes > storedBytes && isFault(outcome.verdict)) addEntry("padding used", {.state = padding}, true);
  if (map.getElementRange() != Range{0, ceilDiv(storage.allocBytes, map.getElementSize())})
    addEntry("out of bounds", {.state = pastEnd}, true);
  if ((storage.isInitialized && storage.uploadBytes < usedBytes) ||
      (storage.isAssigned && storage.downloadBytes < usedBytes))
    addEntry(getStateName(DisplayState::notCopied), {.state = neverCopied});
  if (!storage.isInitialized && (outcome.verdict != Verdict::match || map.getReplay().getStepCount() > 1))
    addEntry(getStateName(storage.isAssigned ? DisplayState::unwritten : DisplayState::uninitialized),
             {.state = uninitialized});
  if (const KernelOperandAccess* access = map.getLaunchAccess();
      access && outcome.kernel->isRecorded && storage.isInitialized &&
      access->read.countBytes({0, storage.allocBytes}) < storedBytes && access->written.empty())
    addEntry("faint: not accessed", {.index = ElementIndex{}}, false, 0.2);
  for (const Comparison& output : outcome.outputs)
    if (output.operand == map.getArgument().operand && output.mismatchCount > 0)
      if (const ElementStatus status = output.statuses.at(output.worstElement);
          !element_status::getInvalidReadName(status).empty())
        addEntry(getStateName(*toDisplayState(status)), {.invalidReadStatus = status});
}

std::vector<MemoryLegend::Entry> MemoryLegend::layOutEntries(int width) const {
  std::vector<Entry> entries = entries_;
  const QFontMetricsF metrics(makeCellFont(font()));
  const double height = std::ceil(metrics.height());
  QPointF position(0, 2);
  for (Entry& entry : entries) {
    const double entryWidth = legendSwatchAspect * height + legendLabelGap + metrics.horizontalAdvance(entry.label) + 1;
    if (position.x() > 0 && position.x() + entryWidth > width) position = {0, position.y() + height + 3};
    entry.rect = {position, QSizeF(entryWidth, height)};
    position.setX(std::round(entry.rect.right() + 0.9 * height));
  }
  return entries;
}

int MemoryLegend::heightForWidth(int width) const {
  if (entries_.empty()) return fontMetrics().height() + 2;
  return std::max(fontMetrics().height(), static_cast<int>(layOutEntries(width).back().rect.bottom())) + 2;
}

void MemoryLegend::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setPen(getTheme().text);
  if (const QString statusText = accessibleDescription(); !statusText.isEmpty())
    return painter.drawText(rect(), Qt::AlignVCenter, fontMetrics().elidedText(statusText, Qt::ElideRight, width()));
  painter.setFont(makeCellFont(font()));
  for (const auto& [label, paintEntrySwatch, rect] : layOutEntries(width())) {
    painter.setPen(getTheme().muted);
    painter.drawText(rect, Qt::AlignRight | Qt::AlignVCenter, label);
    paintEntrySwatch(painter, {rect.topLeft(), QSizeF(legendSwatchAspect * rect.height(), rect.height())});
  }
}

}  // namespace blascope

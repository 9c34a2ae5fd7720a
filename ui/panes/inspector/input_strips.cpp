#include "ui/panes/inspector/input_strips.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>
#include <algorithm>

#include "ui/core/text.h"
#include "ui/core/theme.h"

namespace blascope {
namespace {

constexpr std::size_t maxStrips = 3;

/// Arrays come before scalars, which are omitted if there are more than `maxStrips` inputs.
std::vector<int> findInputOperands(const ElementFocus::FocusedExplanation& focused) {
  std::vector<int> operands;
  for (const auto* regions : {&focused.allExpected, &focused.read})
    for (const inspect::Region& region : *regions)
      if (region.operand >= 0 && !std::ranges::contains(operands, region.operand)) operands.push_back(region.operand);
  std::ranges::sort(operands, {}, [&](int operand) {
    return std::pair(focused.explanation.replay->getResolvedCase().operands[operand].rank == 0, operand);
  });
  operands.resize(std::min(operands.size(), maxStrips));
  return operands;
}

}  // namespace

InputStrips::InputStrips(ElementFocus& focus) : focus_(focus) {
  setAccessibleName("Inputs in memory");
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  focus.connectRepaint(this);
  connect(&focus.getSession(), &Session::outcomeChanged, this, [this] {
    strips_.clear();  // The strips would keep the old outcome's memory alive.
    layoutKey_ = {};
  });
}

QSize InputStrips::sizeHint() const { return {300, 2 * fontMetrics().height() + 10}; }

void InputStrips::layOutStrips(const ElementFocus::FocusedExplanation& focused) {
  const inspect::MemoryReplayPtr& replay = focused.explanation.replay;
  const std::vector<int> operands = findInputOperands(focused);
  const int step = std::max(focused.getStep(), 0);
  const std::tuple key(&replay->getCheckResult(), operands, step, size());
  if (std::exchange(layoutKey_, key) == key) return;
  strips_.clear();
  labelRects_.clear();
  const auto arguments = inspect::getArrayArguments(*replay, step);
  std::vector<MapPtr> maps;
  const QFontMetricsF metrics(font());
  double availableWidth = width() - metrics.horizontalAdvance("expected") - 26, totalWeight = 0;
  const auto getWeight = [](const MapPtr& map) { return std::clamp<double>(map->getElementRange().size(), 2, 24); };
  const auto getLabelWidth = [&](const MapPtr& map) {
    const QString text = toQString(map->getOperand().name) + (map == maps.front() ? " in memory" : "");
    return std::min(metrics.horizontalAdvance(text), width() / 7.0) + 8;
  };
  for (const int operand : operands) {
    maps.push_back(std::make_shared<inspect::MemoryMap>(
        replay, *std::ranges::find(arguments, operand, &inspect::ArrayArgument::operand), true));
    availableWidth -= getLabelWidth(maps.back()) + 16;
    totalWeight += getWeight(maps.back());
  }
  double x = 0;
  for (const MapPtr& map : maps) {
    labelRects_.emplace_back(x, 0, getLabelWidth(map), height() - 4);
    AddressStrip& strip = strips_.emplace_back(map, AddressStrip::Style::line);
    strip.layOut(
        {labelRects_.back().right(), 0, std::max(8.0, availableWidth * getWeight(map) / totalWeight), height() - 4.0},
        font());
    x = strip.getBounds().right() + 16;
  }
}

void InputStrips::paintEvent(QPaintEvent* /*event*/) {
  const ElementFocus::FocusedExplanation* focused = focus_.getExplanation();
  if (!focused) return;
  layOutStrips(*focused);
  if (strips_.empty()) return;
  QPainter painter(this);
  painter.setOpacity(focus_.isStale() ? 0.35 : 1);
  for (std::size_t i = 0; i < strips_.size(); ++i) {
    const inspect::MemoryMap& map = strips_[i].getMap();
    const QString text = toQString(map.getOperand().name) + (i == 0 ? " in memory" : "");
    painter.setFont(font());
    painter.setPen(getTheme().muted);
    painter.drawText(labelRects_[i], Qt::AlignVCenter,
                     fontMetrics().elidedText(text, Qt::ElideRight, labelRects_[i].width() - 4));
    strips_[i].paint(painter, {focused->expected, focused->read});
  }
  painter.setFont(makeCellFont(font()));
  const QRectF legendRect(strips_.back().getBounds().right() + 12, 0, width(), height() / 2.0 - 2);
  painter.setPen(getTheme().expected);
  painter.drawText(legendRect, Qt::AlignTop, "expected");
  painter.setPen(getTheme().read);
  painter.drawText(legendRect.translated(0, legendRect.height()), Qt::AlignBottom, "read");
}

bool InputStrips::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* helpEvent = static_cast<QHelpEvent*>(event);
  QString tooltip =
      "The inputs in address order. A bar above marks what this element should use, and a bar below what "
      "the code reads for it.";
  for (const AddressStrip& strip : strips_)
    if (const auto elements = strip.findElementsAt(helpEvent->pos()))
      tooltip = describeElements(strip.getMap(), *elements);
  QToolTip::showText(helpEvent->globalPos(), toHtml(tooltip), this);
  return true;
}

}  // namespace blascope

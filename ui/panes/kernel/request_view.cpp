#include "ui/panes/kernel/request_view.h"

#include <QKeyEvent>
#include <QPainter>
#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "ui/panes/kernel/access_style.h"
#include "ui/widgets/memory/byte_painting.h"

namespace blascope {
namespace {

double getRowLabelWidth(const QWidget& view) { return view.fontMetrics().horizontalAdvance("Wavefronts") + 10; }

/// Draws a number of up to two digits, in a smaller font if `rect` is narrow.
void paintOrdinal(QPainter& painter, const QRectF& rect, Index number) {
  const QFont originalFont = painter.font();
  QFont font = originalFont;
  font.setPointSizeF(font.pointSizeF() * (rect.width() < painter.fontMetrics().horizontalAdvance("30") + 4 ? 0.72 : 1));
  painter.setFont(font);
  painter.drawText(rect, Qt::AlignCenter, QString::number(number));
  painter.setFont(originalFont);
}

}  // namespace

RequestView::RequestView(std::function<void(int)> onLaneChanged) : onLaneChanged_(std::move(onLaneChanged)) {
  setAccessibleName("Lanes of the request");
  setFocusPolicy(Qt::TabFocus);
  setMouseTracking(true);
}

void RequestView::setRequest(const std::optional<inspect::Request>& request, bool isShared) {
  request_ = request;
  isShared_ = isShared;
  update();
}

void RequestView::setLane(int lane) {
  if (std::exchange(lane_, lane) != lane) onLaneChanged_(lane);
  update();
}

QRectF RequestView::getLaneRect(int lane) const {
  const double left = getRowLabelWidth(*this), pitch = (width() - left) / inspect::warpSize;
  return {QPointF(std::round(left + lane * pitch), 2),
          QPointF(std::round(left + (lane + 1) * pitch) - 2, fontMetrics().height() + 6)};
}

QRectF RequestView::getTargetArea() const {
  const double top = getLaneRect(0).bottom(), lineHeight = fontMetrics().height();
  const double preferredHeight = lineHeight * (isShared_ && request_ ? 2 * request_->transactionCount + 1.3 : 5);
  return {
      QPointF(getLaneRect(0).left(), std::round(std::max(top + 0.3 * (height() - top), height() - preferredHeight))),
      QPointF(getLaneRect(inspect::warpSize - 1).right(), height() - 1)};
}

void RequestView::paintRowLabel(QPainter& painter, const QRectF& row, const QString& text) const {
  painter.setPen(getTheme().muted);
  painter.drawText(QRectF(0, row.top(), getRowLabelWidth(*this), row.height()), Qt::AlignVCenter | Qt::TextDontClip,
                   text);
}

RequestView::LaneTargets RequestView::paintSectors(QPainter& painter) const {
  const std::vector<int> lanes = inspect::listActiveLanes(*request_);
  std::set<Index> sectors;
  for (const int lane : lanes) sectors.insert(request_->offsets[lane] / inspect::sectorSize);
  const QRectF area = getTargetArea();
  const double lineHeight = fontMetrics().height();
  const double pitch = (area.width() + 2) / std::max<Index>(4, std::ssize(sectors));
  const QRectF row(area.left() + (area.width() + 2 - pitch * std::ssize(sectors)) / 2, area.top(), 0,
                   std::min(area.height() - lineHeight - 2, 4 * lineHeight));
  paintRowLabel(painter, row, "Sectors,\n32 bytes");
  LaneTargets targets;
  for (const auto [index, sector] : std::views::enumerate(sectors)) {
    const QRectF box(QPointF(std::round(row.left() + index * pitch), row.top()),
                     QPointF(std::round(row.left() + (index + 1) * pitch) - 3, row.bottom()));
    const QColor wasteColor = getTheme().getColor(
        getCostColorRole(inspect::computeRequestCost(*request_, false)) == ColorRole::success ? ColorRole::muted
                                                                                              : ColorRole::error);
    painter.fillRect(box, blendColors(getTheme().surface, wasteColor, 0.1));
    painter.fillRect(box, QBrush(blendColors(getTheme().surface, wasteColor, 0.45), Qt::BDiagPattern));
    const double byteWidth = box.width() / inspect::sectorSize;
    for (const int lane : lanes | std::views::reverse) {
      if (request_->offsets[lane] / inspect::sectorSize != sector) continue;
      const QRectF used(box.left() + request_->offsets[lane] % inspect::sectorSize * byteWidth, box.top(),
                        std::max(2.0, request_->byteCount * byteWidth), box.height());
      painter.fillRect(used, getLaneColor(lane));
      targets[lane] = {used.center().x(), box.top()};
    }
    painter.setPen(getTheme().muted);
    painter.setBrush(Qt::NoBrush);
    painter.drawRect(box);
    paintOrdinal(painter, {box.left(), box.bottom() + 2, box.width(), lineHeight}, index + 1);
  }
  return targets;
}

RequestView::LaneTargets RequestView::paintBanks(QPainter& painter) const {
  const QRectF area = getTargetArea();
  const double lineHeight = fontMetrics().height();
  const auto getBankRect = [&](Index bank) {
    const QRectF column = getLaneRect(static_cast<int>(bank % inspect::bankCount));
    return QRectF(column.left(), area.top(), column.width(), lineHeight + 2);
  };
  const QRectF stack(QPointF(area.left(), getBankRect(0).bottom() + 2), area.bottomRight());
  const double pitch = std::min(2 * lineHeight, stack.height() / request_->transactionCount);
  const inspect::AccessCost cost = inspect::computeRequestCost(*request_, true);
  const QColor idleColor = blendColors(getTheme().surface, getTheme().error, cost.getExcess() > 0 ? 0.13 : 0);
  const auto getSlotRect = [&](Index bank, int wavefront) {
    return QRectF(getBankRect(bank).left(), stack.top() + wavefront * pitch, getBankRect(bank).width(),
                  pitch - (pitch >= 2.5 ? 1 : 0));
  };
  for (int wavefront = 0; wavefront < request_->transactionCount; ++wavefront)
    painter.fillRect(getSlotRect(0, wavefront) | getSlotRect(inspect::bankCount - 1, wavefront), idleColor);
  paintRowLabel(painter, getBankRect(0), "Banks");
  paintRowLabel(
      painter, {0, stack.top(), 0, pitch * request_->transactionCount},
      request_->transactionCount == 1 ? "Wavefront" : QString("Wavefronts\n1–%1").arg(request_->transactionCount));

  LaneTargets targets;
  const auto wavefronts = inspect::assignWavefronts(*request_);
  std::array<std::set<int>, inspect::bankCount> wavefrontsByBank;
  for (const int lane : inspect::listActiveLanes(*request_) | std::views::reverse) {
    const Index bank = request_->offsets[lane] / inspect::bankSize % inspect::bankCount;
    targets[lane] = {getBankRect(bank).center().x(), area.top()};
    for (Index word = 0; word < ceilDiv(request_->byteCount, inspect::bankSize); ++word) {
      painter.fillRect(getSlotRect(bank + word, wavefronts[lane]), getLaneColor(lane));
      wavefrontsByBank[(bank + word) % inspect::bankCount].insert(wavefronts[lane]);
    }
  }
  for (Index bank = 0; bank < inspect::bankCount; ++bank) {
    const bool hasConflict = std::ssize(wavefrontsByBank[bank]) > cost.minTransactionCount;
    painter.fillRect(getBankRect(bank), hasConflict ? getTheme().error
                                                    : blendColors(getTheme().surface, getTheme().muted,
                                                                  wavefrontsByBank[bank].empty() ? 0.08 : 0.28));
    painter.setPen(hasConflict                      ? getTheme().surface
                   : wavefrontsByBank[bank].empty() ? getTheme().muted
                                                    : getTheme().text);
    paintOrdinal(painter, getBankRect(bank), bank);
  }
  return targets;
}

void RequestView::paintLanes(QPainter& painter, const LaneTargets& targets) const {
  paintRowLabel(painter, getLaneRect(0), "Lanes");
  for (int lane = 0; lane < inspect::warpSize; ++lane) {
    const bool isActive = (request_->lanes >> lane & 1) != 0;
    const QRectF rect = getLaneRect(lane);
    painter.fillRect(rect, isActive ? getLaneColor(lane) : blendColors(getTheme().surface, getTheme().muted, 0.1));
    painter.setPen(isActive ? getTheme().surface : getTheme().muted);
    paintOrdinal(painter, rect, lane);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(lane == lane_ ? QPen(getTheme().text, 2.5) : QPen(getLaneColor(lane), 1.3));
    if (isActive) painter.drawLine(QPointF(rect.center().x(), rect.bottom()), targets[lane]);
    painter.setPen(QPen(getTheme().text, 2));
    painter.setBrush(Qt::NoBrush);
    if (lane == lane_) painter.drawRect(rect);
    painter.setRenderHint(QPainter::Antialiasing, false);
  }
}

void RequestView::paintEvent(QPaintEvent* /*event*/) {
  if (!request_) return;
  QPainter painter(this);
  painter.setFont(makeCellFont(font()));
  paintLanes(painter, isShared_ ? paintBanks(painter) : paintSectors(painter));
}

void RequestView::mouseMoveEvent(QMouseEvent* event) {
  const double left = getLaneRect(0).left();
  const double lane = std::floor((event->position().x() - left) * inspect::warpSize / (width() - left));
  setLane(lane >= 0 && lane < inspect::warpSize && event->position().y() < getTargetArea().top()
              ? static_cast<int>(lane)
              : -1);
}

void RequestView::keyPressEvent(QKeyEvent* event) {
  switch (event->key()) {
    case Qt::Key_Left: return setLane(std::max(lane_ - 1, 0));
    case Qt::Key_Right: return setLane(std::min(lane_ + 1, inspect::warpSize - 1));
    case Qt::Key_Home: return setLane(0);
    case Qt::Key_End: return setLane(inspect::warpSize - 1);
    default: event->ignore();
  }
}

}  // namespace blascope

#include "ui/panes/kernel/footprint_view.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>
#include <algorithm>
#include <cmath>
#include <ranges>

#include "engine/core/base/text.h"
#include "ui/core/text.h"
#include "ui/panes/kernel/access_style.h"
#include "ui/widgets/matrix/panel_painting.h"
#include "ui/widgets/memory/byte_painting.h"

namespace blascope {
namespace {

constexpr std::size_t maxPanelCount = 6;
constexpr double panelGap = 12, minCellPixels = 4, maxCellPixels = 44;
constexpr Index maxImageSide = 192;

enum class CellUse { none, otherPhase, currentPhase };

QColor getCellUseColor(CellUse use) {
  return blendColors(getTheme().surface, getTheme().muted, std::array{0.05, 0.17, 0.38}[static_cast<int>(use)]);
}

/// Returns `count` indices within `limits`, or all of `required` if that is more, as near the start of `preferred` as
/// `required` allows. Whole steps of `count` keep the window still while the request moves inside it.
Range chooseAxisWindow(Range limits, Range preferred, Range required, Index count) {
  if (limits.size() <= count) return limits;
  if (required.size() > count) return required;
  Index begin = preferred.begin;
  if (!required.empty()) begin = std::max(begin + (required.begin - begin) / count * count, required.end - count);
  begin = std::clamp(begin, limits.begin, limits.end - count);
  return {begin, begin + count};
}

QString formatWindow(const ResolvedCase& resolved, const inspect::ArrayGrid& grid, const Rect& window) {
  const auto formatSpan = [](Index begin, Index count) { return QString("%1–%2").arg(begin).arg(begin + count - 1); };
  using enum inspect::ArrayGrid::Kind;
  if (grid.kind == banks) return "shared, a column per bank";
  if (grid.kind != wrapped && resolved.operands[grid.operand].rank > 2)
    return toQString("batch, from " + formatArrayLocation(resolved, grid, grid.getByteOffset(window.row, window.col)));
  if (grid.kind != wrapped)
    return toQString(grid.name) + "[" + formatSpan(window.row, window.rows) + ", " +
           formatSpan(window.col, window.cols) + "]";
  return grid.bounds.rows == 1 ? QString() : QString("rows of 32, from %1").arg(window.row * grid.lineLength);
}

}  // namespace

QRectF FootprintView::Panel::getByteRect(Index byte) const {
  const ElementIndex cell = footprint->grid.getCell(byte);
  const QSizeF size = getCellSize();
  return {area.topLeft() + QPointF((cell.col - window.col) * size.width(), (cell.row - window.row) * size.height()),
          size};
}

FootprintView::FootprintView(std::function<void(int)> onSelected) : onSelected_(std::move(onSelected)) {
  setAccessibleName("Accessed elements");
  setMinimumSize(200, 120);
}

void FootprintView::setContent(Content content) {
  content_ = std::move(content);
  layOutPanels();
}

void FootprintView::setHighlightedLane(int lane) {
  highlightedLane_ = lane;
  update();
}

QRectF FootprintView::getByteRect(const std::string& name, Index byte) const {
  for (const Panel& panel : panels_)
    if (panel.footprint->grid.name == name) return panel.getByteRect(byte);
  return {};
}

std::vector<int> FootprintView::chooseObjects() const {
  std::vector<int> objects = content_.block->objectOrder;
  for (auto index = std::ssize(objects) - 1; index >= 0 && objects.size() > maxPanelCount; --index)
    if (!std::ranges::contains(content_.requests, objects[index], &inspect::Request::objectIndex))
      objects.erase(objects.begin() + index);
  return objects;
}

Rect FootprintView::chooseWindow(int objectIndex, QSizeF availableSize) const {
  const inspect::ArrayFootprint& footprint = content_.block->footprints.at(objectIndex);
  const Rect &limits = footprint.grid.bounds, &preferred = footprint.bounds;
  const Index maxRows = std::max<Index>(inspect::warpSize, availableSize.height() / minCellPixels),
              maxCols = std::max<Index>(inspect::warpSize, availableSize.width() / minCellPixels);
  if (limits.rows <= maxRows && limits.cols <= maxCols) return limits;
  Rect required;
  const auto requireByte = [&](Index byte) {
    const ElementIndex cell = footprint.grid.getCell(byte);
    required = inspect::uniteRects(required, {0, cell.row, cell.col, 1, 1});
  };
  for (const inspect::Request* request : content_.requests)
    if (request->objectIndex == objectIndex)
      for (const int lane : inspect::listActiveLanes(*request)) {
        requireByte(request->offsets[lane]);
        requireByte(request->offsets[lane] + request->byteCount - 1);
      }
  if (const auto phase = footprint.bytesByPhase.find(content_.phase);
      required.getElementCount() == 0 && phase != footprint.bytesByPhase.end())
    requireByte(phase->second.front().begin);
  const auto chooseRange = [&](Index Rect::* begin, Index Rect::* count, Index maxCount) {
    const auto toRange = [&](const Rect& rect) { return Range{rect.*begin, rect.*begin + rect.*count}; };
    // Smaller cells are accepted if they let the block's whole footprint fit.
    const Index windowCount = preferred.*count <= 2 * maxCount ? std::max<Index>(preferred.*count, inspect::warpSize)
                                                               : maxCount / inspect::warpSize * inspect::warpSize;
    return chooseAxisWindow(toRange(limits), toRange(preferred), toRange(required), windowCount);
  };
  const Range rows = chooseRange(&Rect::row, &Rect::rows, maxRows),
              cols = chooseRange(&Rect::col, &Rect::cols, maxCols);
  return {0, rows.begin, cols.begin, rows.size(), cols.size()};
}

void FootprintView::layOutPanels() {
  panels_.clear();
  update();
  if (!content_.block || content_.block->objectOrder.empty()) return;
  const std::vector<int> objects = chooseObjects();
  const Index count = std::ssize(objects);
  const double lineHeight = fontMetrics().height(), captionHeight = 2 * lineHeight + 4;
  const auto getSlotSize = [&](Index columnCount) {
    return QSizeF((width() + panelGap) / columnCount - panelGap,
                  (height() - lineHeight - 4) / ceilDiv(count, columnCount) - 4);
  };
  const Index columnCount = std::ranges::max(std::views::iota(Index{1}, count + 1), {}, [&](Index candidate) {
    const QSizeF size = (getSlotSize(candidate) - QSizeF(0, captionHeight)).expandedTo({1, 1});
    double cellSideProduct = 1;
    for (const int objectIndex : objects) {
      const inspect::ArrayFootprint& footprint = content_.block->footprints.at(objectIndex);
      const auto estimateCount = [&](Index Rect::* extent) {
        return std::min(footprint.grid.bounds.*extent,
                        std::clamp<Index>(footprint.bounds.*extent, inspect::warpSize, 2 * inspect::warpSize));
      };
      cellSideProduct *= std::min(
          {size.width() / estimateCount(&Rect::cols), size.height() / estimateCount(&Rect::rows), maxCellPixels});
    }
    return cellSideProduct;
  });
  const QSizeF slotSize = getSlotSize(columnCount);
  const QSizeF availableSize = (slotSize - QSizeF(2, captionHeight)).expandedTo({8, 8});
  for (Index index = 0; index < count; ++index) {
    Panel& panel = panels_.emplace_back(objects[index], &content_.block->footprints.at(objects[index]),
                                        chooseWindow(objects[index], availableSize));
    const QSizeF maxCell(availableSize.width() / panel.window.cols, availableSize.height() / panel.window.rows);
    const double side = std::min({maxCell.width(), maxCell.height(), maxCellPixels});
    // Cells are square, unless that would make a long, thin window invisible.
    const auto fitCell = [&](double maxSide) {
      const double size = std::max(side, std::min(maxSide, minCellPixels));
      return size >= 3 ? std::floor(size * devicePixelRatioF()) / devicePixelRatioF() : size;
    };
    const QSizeF size(panel.window.cols * fitCell(maxCell.width()), panel.window.rows * fitCell(maxCell.height()));
    const Index slotRow = index / columnCount, slotColumn = index % columnCount;
    const QPointF slot(slotColumn * (slotSize.width() + panelGap), slotRow * (slotSize.height() + 4));
    const double top = std::round(slot.y() + (availableSize.height() - size.height()) / 2);
    panel.bounds = {slot.x(), top, slotSize.width(), size.height() + captionHeight};
    panel.area = {QPointF(std::round(slot.x() + (slotSize.width() - size.width()) / 2), top + lineHeight + 2), size};
    panel.image = renderFootprint(panel);
  }
}

QImage FootprintView::renderFootprint(const Panel& panel) const {
  const inspect::ArrayFootprint& footprint = *panel.footprint;
  const Rect& window = panel.window;
  const auto phase = footprint.bytesByPhase.find(content_.phase);
  QImage image(std::min(window.cols, maxImageSide), std::min(window.rows, maxImageSide), QImage::Format_Indexed8);
  image.setColorTable({getCellUseColor(CellUse::none).rgb(), getCellUseColor(CellUse::otherPhase).rgb(),
                       getCellUseColor(CellUse::currentPhase).rgb()});
  for (int y = 0; y < image.height(); ++y)
    for (int x = 0; x < image.width(); ++x) {
      const Index byte = footprint.grid.getByteOffset(window.row + window.rows * y / image.height(),
                                                      window.col + window.cols * x / image.width());
      const bool isCurrent = phase != footprint.bytesByPhase.end() && inspect::containsByte(phase->second, byte);
      image.scanLine(y)[x] = static_cast<uchar>(isCurrent                                      ? CellUse::currentPhase
                                                : inspect::containsByte(footprint.bytes, byte) ? CellUse::otherPhase
                                                                                               : CellUse::none);
    }
  return image;
}

void FootprintView::paintCaptions(QPainter& painter, const Panel& panel) const {
  const inspect::ArrayGrid& grid = panel.footprint->grid;
  const auto request = std::ranges::find(content_.requests, panel.objectIndex, &inspect::Request::objectIndex);
  const bool isSelected = !content_.requests.empty() && request == content_.requests.begin();
  QString title = toQString(grid.name);
  if (request != content_.requests.end()) title.prepend(getAccessName((*request)->access) + QString(" "));
  const auto drawCaption = [&](const QString& text, Qt::Alignment alignment) {
    painter.drawText(panel.bounds, alignment | Qt::AlignHCenter,
                     painter.fontMetrics().elidedText(text, Qt::ElideMiddle, panel.bounds.width()));
  };
  painter.setFont(makeBoldFont(font()));
  painter.setPen(isSelected                           ? getTheme().accent
                 : request != content_.requests.end() ? getTheme().text
                                                      : getTheme().muted);
  drawCaption(title, Qt::AlignTop);
  painter.setFont(makeCellFont(font()));
  painter.setPen(getTheme().muted);
  const QString caption = formatWindow(*content_.resolved, grid, panel.window);
  const bool fits = painter.fontMetrics().horizontalAdvance(caption) <= panel.bounds.width();
  drawCaption(fits || grid.kind != inspect::ArrayGrid::Kind::banks ? caption : "shared, by bank", Qt::AlignBottom);
  painter.setPen(isSelected ? getTheme().accent : getTheme().border);
  painter.setBrush(Qt::NoBrush);
  painter.drawRect(panel.area.adjusted(-1, -1, 0, 0));
}

void FootprintView::paintRequest(QPainter& painter, const Panel& panel, const inspect::Request& request) const {
  const Index cellSize = panel.footprint->grid.cellSize;
  const double inset = std::min(panel.getCellSize().width(), panel.getCellSize().height()) >= 8 ? 1 : 0;
  painter.setFont(makeCellFont(font()));
  // The lowest lane is painted last, so it gives a shared address its colour.
  for (const int lane : inspect::listActiveLanes(request) | std::views::reverse)
    for (Index byte = request.offsets[lane]; byte < request.offsets[lane] + request.byteCount; byte += cellSize) {
      QRectF rect = panel.getByteRect(byte).adjusted(0, 0, -inset, -inset);
      rect.setSize(rect.size().expandedTo({3, 3}));
      painter.fillRect(rect, getLaneColor(lane));
      painter.setPen(getTheme().surface);
      if (std::min(rect.width(), rect.height()) > fontMetrics().height())
        painter.drawText(rect, Qt::AlignCenter, QString::number(lane));
    }
  if (highlightedLane_ >= 0 && (request.lanes >> highlightedLane_ & 1) != 0)
    paintOutline(painter, panel.getByteRect(request.offsets[highlightedLane_]), getTheme().text);
}

void FootprintView::paintLegend(QPainter& painter) const {
  QLinearGradient lanes(0, 0, 1, 0);
  lanes.setCoordinateMode(QGradient::ObjectMode);
  for (const int lane : {0, 8, 16, 24, 31}) lanes.setColorAt(lane / 31.0, getLaneColor(lane));
  std::vector<std::pair<QString, QBrush>> entries{
      {"lanes", lanes},
      {content_.block->phaseCount > 1 ? "this phase" : "this block", getCellUseColor(CellUse::currentPhase)}};
  if (content_.block->phaseCount > 1) entries.emplace_back("other phases", getCellUseColor(CellUse::otherPhase));
  painter.setFont(makeCellFont(font()));
  painter.setPen(getTheme().muted);
  const QFontMetrics metrics = painter.fontMetrics();
  const int side = metrics.height();
  int totalWidth = -side;
  for (const auto& entry : entries) totalWidth += metrics.horizontalAdvance(entry.first) + 2 * side + 5;
  int x = std::max(0, (width() - totalWidth) / 2);
  for (const auto& [label, brush] : entries) {
    painter.fillRect(QRect(x, height() - side, side, side - 1), brush);
    painter.drawText(x + side + 5, height() - metrics.descent() - 1, label);
    x += metrics.horizontalAdvance(label) + 2 * side + 5;
  }
}

void FootprintView::paintEvent(QPaintEvent* /*event*/) {
  if (panels_.empty()) return;
  QPainter painter(this);
  for (const Panel& panel : panels_) {
    painter.drawImage(panel.area, panel.image);
    if (const QSizeF cell = panel.getCellSize(); std::min(cell.width(), cell.height()) >= minCellPixels) {
      painter.setPen(QPen(getTheme().surface, 0));
      for (Index col = 1; col < panel.window.cols; ++col)
        painter.drawLine(QLineF(panel.area.topLeft(), panel.area.bottomLeft()).translated(col * cell.width() - 1, 0));
      for (Index row = 1; row < panel.window.rows; ++row)
        painter.drawLine(QLineF(panel.area.topLeft(), panel.area.topRight()).translated(0, row * cell.height() - 1));
    }
    paintCaptions(painter, panel);
    for (const inspect::Request* request : content_.requests | std::views::reverse)
      if (request->objectIndex == panel.objectIndex) paintRequest(painter, panel, *request);
  }
  paintLegend(painter);
}

QString FootprintView::describePoint(QPointF point) const {
  const auto panel =
      std::ranges::find_if(panels_, [&](const Panel& candidate) { return candidate.area.contains(point); });
  if (panel == panels_.end()) return {};
  point -= panel->area.topLeft();
  const inspect::ArrayGrid& grid = panel->footprint->grid;
  const Index byte =
      grid.getByteOffset(panel->window.row + static_cast<Index>(point.y() / panel->getCellSize().height()),
                         panel->window.col + static_cast<Index>(point.x() / panel->getCellSize().width()));
  std::string text = inspect::formatArrayLocation(*content_.resolved, grid, byte);
  for (const inspect::Request* request : content_.requests) {
    std::vector<std::string> lanes;
    for (const int lane : inspect::listActiveLanes(*request))
      if (request->objectIndex == panel->objectIndex &&
          !Range{byte, byte + grid.cellSize}
               .intersect({request->offsets[lane], request->offsets[lane] + request->byteCount})
               .empty())
        lanes.push_back(std::to_string(lane));
    if (!lanes.empty())
      text += fmt::format("\n{} by {} {}", getAccessName(request->access), lanes.size() == 1 ? "lane" : "lanes",
                          formatList(lanes));
  }
  return toQString(text);
}

void FootprintView::mousePressEvent(QMouseEvent* event) {
  for (const Panel& panel : panels_)
    if (panel.bounds.contains(event->position())) return onSelected_(panel.objectIndex);
}

bool FootprintView::event(QEvent* event) {
  if (event->type() == QEvent::Resize || event->type() == QEvent::FontChange) layOutPanels();
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* helpEvent = static_cast<QHelpEvent*>(event);
  QToolTip::showText(helpEvent->globalPos(), toHtml(describePoint(helpEvent->pos())), this);
  return true;
}

}  // namespace blascope

#include "ui/panes/kernel/launch_view.h"

#include <QPainter>
#include <algorithm>

#include "ui/core/text.h"
#include "ui/core/theme.h"

namespace blascope {

LaunchView::LaunchView() {
  setAccessibleName("Grid and block");
  setMinimumHeight(120);
}

void LaunchView::showLaunch(const Launch& launch, std::vector<ThreadAccess> highlighted) {
  launch_ = launch;
  highlighted_ = std::move(highlighted);
  update();
}

void LaunchView::paintEvent(QPaintEvent* /*event*/) {
  if (!findLaunchConfigError(launch_).empty()) return;
  QPainter painter(this);
  const double halfWidth = width() / 2.0;
  paintIndexGrid(painter, QRectF(0, 0, halfWidth - 10, height()), "Grid: " + toQString(formatDim(launch_.grid)),
                 launch_.grid, &ThreadId::block);
  paintIndexGrid(painter, QRectF(halfWidth, 0, halfWidth - 10, height()),
                 "Block: " + toQString(formatDim(launch_.block)), launch_.block, &ThreadId::thread);
}

void LaunchView::paintIndexGrid(QPainter& painter, QRectF area, const QString& title, const Dim3& dim,
                                Dim3 ThreadId::* indexMember) const {
  constexpr Index warpSize = 32;
  painter.setPen(getTheme().muted);
  painter.drawText(area, Qt::AlignTop | Qt::AlignLeft, title);
  area.adjust(0, fontMetrics().height() + 4, 0, -2);
  // One long row wraps at a multiple of the warp size. Layers along z are stacked vertically.
  const bool wraps = dim[1] * dim[2] == 1 && dim[0] > warpSize;
  const Index columnCount =
      wraps ? std::max(warpSize, roundUp(static_cast<Index>(std::sqrt(dim[0])), warpSize)) : dim[0];
  const Index rowCount = ceilDiv(getVolume(dim), columnCount);
  const double cellSize = std::min({area.width() / columnCount, area.height() / rowCount, 28.0});
  const auto getCellRect = [&](Index linearIndex) {
    const Index row = linearIndex / columnCount;
    return QRectF(area.x() + cellSize * (linearIndex % columnCount), area.y() + cellSize * row, std::max(cellSize, 3.0),
                  std::max(cellSize, 3.0));
  };
  painter.setPen(getTheme().border);
  painter.setBrush(getTheme().surface);
  if (cellSize < 4) painter.drawRect(QRectF(area.topLeft(), QSizeF(cellSize * columnCount, cellSize * rowCount)));
  for (Index i = 0; cellSize >= 4 && i < getVolume(dim); ++i) painter.drawRect(getCellRect(i));
  for (int i = 0; i < std::ssize(highlighted_); ++i) {
    const Dim3& coordinates = highlighted_[i].thread.*indexMember;
    const auto earlierCount =
        std::count_if(highlighted_.begin(), highlighted_.begin() + i,
                      [&](const ThreadAccess& other) { return other.thread.*indexMember == coordinates; });
    const auto sharedCount = std::ranges::count_if(
        highlighted_, [&](const ThreadAccess& other) { return other.thread.*indexMember == coordinates; });
    const QRectF cellRect = getCellRect((coordinates[2] * dim[1] + coordinates[1]) * dim[0] + coordinates[0]);
    painter.fillRect(QRectF(cellRect.x() + cellRect.width() * earlierCount / sharedCount, cellRect.y(),
                            cellRect.width() / sharedCount, cellRect.height()),
                     getTheme().getSeriesColor(i));
  }
}

}  // namespace blascope

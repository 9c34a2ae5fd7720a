#pragma once

#include <QWidget>
#include <functional>

#include "engine/analysis/inspect/block_accesses.h"

namespace blascope {

/// One warp's request: its lanes, each joined to the sector or the bank that serves it.
class RequestView : public QWidget {
 public:
  /// `onLaneChanged` receives the lane under the pointer or the keyboard cursor, or -1.
  explicit RequestView(std::function<void(int)> onLaneChanged);

  /// An empty `request` clears the view.
  void setRequest(const std::optional<inspect::Request>& request, bool isShared);
  int getLane() const { return lane_; }
  QRectF getLaneRect(int lane) const;
  QSize minimumSizeHint() const override { return {300, 7 * fontMetrics().height()}; }

 protected:
  void paintEvent(QPaintEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent* /*event*/) override { setLane(-1); }
  void keyPressEvent(QKeyEvent* event) override;
  void focusInEvent(QFocusEvent* /*event*/) override { setLane(std::max(lane_, 0)); }
  void focusOutEvent(QFocusEvent* /*event*/) override { setLane(-1); }

 private:
  /// By lane: the point at which its connecting line ends.
  using LaneTargets = std::array<QPointF, inspect::warpSize>;

  void setLane(int lane);
  /// The area of the sectors or banks.
  QRectF getTargetArea() const;
  void paintRowLabel(QPainter& painter, const QRectF& row, const QString& text) const;
  LaneTargets paintSectors(QPainter& painter) const;
  LaneTargets paintBanks(QPainter& painter) const;
  void paintLanes(QPainter& painter, const LaneTargets& targets) const;

  std::function<void(int)> onLaneChanged_;
  std::optional<inspect::Request> request_;
  bool isShared_ = false;
  int lane_ = -1;
};

}  // namespace blascope

#pragma once

#include <QImage>
#include <QWidget>
#include <functional>

#include "engine/analysis/inspect/block_accesses.h"

namespace blascope {

/// The arrays that a block accesses, side by side, with the elements of a warp's requests in the colours of its lanes.
class FootprintView : public QWidget {
 public:
  struct Content {
    ResolvedCasePtr resolved;
    std::shared_ptr<const inspect::BlockAccesses> block;  ///< Null for an empty view.
    int phase = 0;
    /// The first is the selected request, and the others are the same warp's on the same line.
    std::vector<const inspect::Request*> requests;
  };
  /// `onSelected` receives the object index of a clicked array.
  explicit FootprintView(std::function<void(int)> onSelected);

  void setContent(Content content);
  /// `lane` is -1 for none.
  void setHighlightedLane(int lane);
  /// The rectangle of the cell that holds `byte` of the array `name`. Null if the array is not shown.
  QRectF getByteRect(const std::string& name, Index byte) const;

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;

 private:
  struct Panel {
    int objectIndex;
    const inspect::ArrayFootprint* footprint;
    Rect window;    ///< The visible cells.
    QRectF bounds;  ///< Of the cells and the captions.
    QRectF area;    ///< Of the cells.
    QImage image;

    QSizeF getCellSize() const { return {area.width() / window.cols, area.height() / window.rows}; }
    QRectF getByteRect(Index byte) const;
  };

  std::vector<int> chooseObjects() const;
  Rect chooseWindow(int objectIndex, QSizeF availableSize) const;
  void layOutPanels();
  QImage renderFootprint(const Panel& panel) const;
  void paintCaptions(QPainter& painter, const Panel& panel) const;
  void paintRequest(QPainter& painter, const Panel& panel, const inspect::Request& request) const;
  void paintLegend(QPainter& painter) const;
  QString describePoint(QPointF point) const;

  std::function<void(int)> onSelected_;
  Content content_;
  std::vector<Panel> panels_;
  int highlightedLane_ = -1;
};

}  // namespace blascope

#pragma once

#include <QWidget>
#include <functional>

#include "ui/widgets/matrix/heatmap.h"
#include "ui/widgets/matrix/viewport.h"

namespace blascope {

/// Shows a heatmap when zoomed out and numbers when zoomed in. Its panels share zoom, pan, and the hovered and current
/// elements. Large heatmaps are rendered on another thread; meanwhile the last one is stretched to fit.
class MatrixView : public QWidget {
  Q_OBJECT
 public:
  explicit MatrixView(QWidget* parent = nullptr);

  /// Preserves zoom, pan and the current element if the shape is unchanged.
  void setContent(MatrixContent content);
  /// setContent() for a single matrix, skipped if the same bytes are already displayed with the same view.
  void updateMatrix(MatrixContent content);
  /// Shows only `message`.
  void clear(const QString& message = {});
  const MatrixContent& getContent() const { return content_; }
  const Viewport& getViewport() const { return viewport_; }
  /// Greys the view out while `stale` is true.
  void setStale(bool stale);
  bool isStale() const { return isStale_; }
  void setLegendVisible(bool visible);

  /// The position of one panel, in the widget's coordinates.
  struct PanelGeometry {
    QRect cells;  ///< The rulers are drawn above it and to its left.
    QRect plot;   ///< For the line plot of a vector. It may be null.
    bool operator==(const PanelGeometry&) const = default;
  };
  /// Replaces the automatic layout. There is one entry for each panel, all with cells of one size. No titles are drawn.
  /// With a null `legend`, the view is a secondary one: it shows its cursor only while it has the focus.
  void setPanelGeometry(std::vector<PanelGeometry> panels, const QRect& legend = {});

  /// The current element. Its batch index selects the displayed batch entry.
  const ElementIndex& getCurrent() const { return current_; }
  /// Scrolls `element` into view, and emits no signal.
  void setCurrent(const ElementIndex& element);
  /// Lets Shift extend the current element to a block.
  void setBlockSelectionEnabled(bool enabled) { isBlockSelectionEnabled_ = enabled; }
  Rect getSelection() const;

  /// Paints over each panel's cells, clipped to them, in the viewport's coordinates.
  using Overlay = std::function<void(QPainter&, const Viewport&, MatrixContent::Layer)>;
  void setOverlay(Overlay overlay);

  void zoomBy(double factor);
  void zoomTo(const ElementIndex& element);
  void zoomToFit();

  /// The rectangle of `element` in `panel`, in the widget's coordinates.
  QRect getElementRect(const ElementIndex& element, int panel = 0) const;
  /// True once the heatmap shows the current content, possibly at another zoom.
  bool isContentRendered() const { return isContentRendered_; }
  /// True once the heatmap matches the content, zoom and pan.
  bool isHeatmapCurrent() const { return !isRendering_ && !isOutdated_; }

  /// Milliseconds that the last heatmap and the last paint took.
  struct Timings {
    double downsampleMs = 0, colorizeMs = 0, paintMs = 0;
  };
  const Timings& getTimings() const { return timings_; }

  QSize sizeHint() const override;
  QSize minimumSizeHint() const override;

 signals:
  void hovered(const std::optional<blascope::ElementIndex>& element);
  /// Emitted for mouse and keyboard changes only.
  void currentChanged(const blascope::ElementIndex& element);
  /// Emitted on a double click or Enter.
  void activated(const blascope::ElementIndex& element);
  void contentChanged();
  void painted();

 protected:
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void showEvent(QShowEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void leaveEvent(QEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void layOutPanels();
  void handleViewportChange();
  void renderHeatmap();
  void setHeatmap(Heatmap heatmap);
  void moveCurrent(const ElementIndex& element, bool extend);
  void setHovered(const std::optional<ElementIndex>& element);
  /// Maps `point` to the coordinates of the panel that contains it or is nearest to it.
  QPointF mapToPanel(QPointF point) const;
  void paintPanel(QPainter& painter, const MatrixContent::Panel& panel) const;
  void paintCursors(QPainter& painter) const;
  void paintStaleOverlay(QPainter& painter) const;
  /// The panel's cells, rulers and plot, in the widget's coordinates.
  QRect getPanelBounds(std::size_t panel) const;
  bool isSecondary() const { return !panelGeometry_.empty() && legendRect_.isNull(); }

  MatrixContent content_;
  QString message_;
  Viewport viewport_;
  std::vector<QPoint> panelOrigins_;          ///< The top-left corner of each panel's cells.
  std::vector<PanelGeometry> panelGeometry_;  ///< Empty for the automatic layout.
  QRect legendRect_;
  Overlay overlay_;
  ElementIndex current_, anchor_;
  std::optional<ElementIndex> hovered_;
  std::optional<QPointF> pressPosition_;
  bool isDragging_ = false, isBlockSelectionEnabled_ = false, isStale_ = false, legendVisible_ = true;

  Heatmap heatmap_;
  int version_ = 0;  ///< Incremented when a heatmap that is being rendered becomes obsolete.
  bool isContentRendered_ = false, isRendering_ = false, isOutdated_ = false;
  Timings timings_;
};

}  // namespace blascope

#pragma once

#include "engine/analysis/inspect/argument_assessment.h"
#include "ui/core/theme.h"
#include "ui/panes/inspector/element_focus.h"
#include "ui/panes/memory/layout_grid.h"
#include "ui/widgets/memory/strip_view.h"

namespace blascope {

/// One argument of a step, from left to right: as it was stored, in memory, and as the step accesses it.
class BufferCard : public QWidget {
 public:
  /// `showStatus` receives a description of the hovered bytes, or an empty string.
  BufferCard(ElementFocus& focus, std::function<void(const QString&)> showStatus);

  /// A null `map` releases the outcome.
  void setMap(MapPtr map, const inspect::ArgumentAssessment& assessment = {});
  const MapPtr& getMap() const { return map_; }
  /// Shows the batch entry of the focused element, and highlights that element's inputs.
  void syncWithFocus();
  void zoomTo(Index byte);
  void zoomToFit();

  LayoutGrid& getStoredGrid() const { return *storedGrid_; }
  StripView& getStripView() const { return *strip_; }
  LayoutGrid& getReadGrid() const { return *readGrid_; }
  ByteHighlights getHighlights() const;
  /// The edges of the three columns, for a card of this width.
  static std::array<int, 4> computeColumnEdges(int width);

  QSize sizeHint() const override;
  QSize minimumSizeHint() const override;

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

 private:
  MemoryView::Callbacks makeCallbacks();
  /// Positions the views, with a larger font if there is enough space.
  void layOutViews();
  void showAssessment(const inspect::ArgumentAssessment& assessment);
  void setHoveredBytes(Range bytes);
  void selectBytes(Range bytes);
  /// The output element that lies in `bytes`.
  std::optional<OutputElement> findOutputElement(Range bytes) const;
  Index computeBatchIndex() const;
  void showBatchEntry(Index batchIndex);

  ElementFocus& focus_;
  std::function<void(const QString&)> showStatus_;
  LayoutGrid* storedGrid_;
  StripView* strip_;
  LayoutGrid* readGrid_;
  MapPtr map_;
  Index batchIndex_ = 0, storedBatchIndex_ = 0;  ///< Indices into the call's batch and the operand's batch.
  Range hoveredBytes_;

  struct Captions {
    QString stored, memory, call, layoutRelation;
    ColorRole memoryColorRole = ColorRole::muted, relationColorRole = ColorRole::muted;
  } captions_;
};

}  // namespace blascope

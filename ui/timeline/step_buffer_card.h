#pragma once

#include <QWidget>

#include "ui/timeline/timeline.h"

class QComboBox;

namespace blascope {

class Label;
class MatrixView;

/// One buffer of a step: its shape, its last writer, and its heatmaps.
class StepBufferCard : public QWidget {
 public:
  StepBufferCard(std::function<void(Index step)> onStepLinked,
                 std::function<void(Index buffer, Index lineLength)> onShapeChosen);

  void showBuffer(const Timeline& timeline, const StepBuffer& buffer, Order order, Index lineLength);
  /// Puts the card's controls after `previous` in the tab order, and returns the last.
  QWidget* chainTabStops(QWidget* previous);

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  /// Hides legends that would be clipped.
  void updateLegends();
  void showShapes(const StepBuffer& buffer, Order order, Index lineLength);
  void showWriter(const Timeline& timeline, const StepBuffer& buffer);
  void showElement(const MatrixView& view, const ElementIndex& element);

  Index bufferIndex_ = -1;
  QString name_;
  std::vector<Index> lineLengths_;  ///< Of the items of `shape_`.
  Label *title_, *writer_, *element_;
  QComboBox* shape_;
  MatrixView *before_, *after_;
};

}  // namespace blascope

#pragma once

#include <QWidget>

#include "engine/analysis/diff/tensor_slice.h"

class QComboBox;

namespace blascope {

class ErrorViewer;
class Label;
class MatrixView;
class SliceSelector;

/// One slice of two tensors in linked heatmaps, with the error viewer. Tensors of different shapes are not linked.
class TensorPairView : public QWidget {
 public:
  TensorPairView();
  ~TensorPairView() override;

  /// Shows the slice through the worst element. A null `diff` clears the view.
  void setDiff(std::shared_ptr<const TensorDiff> diff);

 private:
  void loadSlice();
  void showWorstElement(int rank);
  void describeElement(const ElementIndex& element);

  std::shared_ptr<const TensorDiff> diff_;
  std::shared_ptr<TaskContext> task_;      ///< Of the latest slice.
  std::optional<TensorSlice> shownSlice_;  ///< Empty while a slice loads.
  std::optional<Extents> pendingElement_;  ///< To select once the slice has loaded.
  MatrixView *view_, *unlinkedView_;
  ErrorViewer* errorViewer_;
  SliceSelector* sliceSelector_;
  QComboBox* worstBox_;
  Label *sliceLabel_, *elementLabel_;
};

}  // namespace blascope

#pragma once

#include <QWidget>
#include <functional>

#include "engine/analysis/diff/tensor_slice.h"

class QComboBox;
class QHBoxLayout;

namespace blascope {

/// Selects the two axes that are drawn, and the index along each other axis. It is hidden for fewer than two axes.
class SliceSelector : public QWidget {
 public:
  /// `onChanged` is called only for a change by the user.
  explicit SliceSelector(std::function<void()> onChanged);

  void setSlice(Extents shape, TensorSlice slice);
  const TensorSlice& getSlice() const { return slice_; }

 private:
  /// Exchanges the two axes if `axis` is that of `other`.
  void selectAxis(int& selected, int& other, int axis);
  void updateControls();

  std::function<void()> onChanged_;
  Extents shape_;
  TensorSlice slice_;
  QComboBox *rowAxisBox_, *columnAxisBox_;
  QHBoxLayout* indexRow_;
};

}  // namespace blascope

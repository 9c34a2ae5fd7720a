#include "ui/diff/slice_selector.h"

#include <QSpinBox>

#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"

namespace blascope {

SliceSelector::SliceSelector(std::function<void()> onChanged)
    : onChanged_(std::move(onChanged)),
      rowAxisBox_(
          makeComboBox("Row axis", {}, [this](int axis) { selectAxis(slice_.rowAxis, slice_.columnAxis, axis); })),
      columnAxisBox_(
          makeComboBox("Column axis", {}, [this](int axis) { selectAxis(slice_.columnAxis, slice_.rowAxis, axis); })),
      indexRow_(makeRow({})) {
  QHBoxLayout* row = makeRow(
      {new Label("Rows", ColorRole::muted), rowAxisBox_, new Label("Columns", ColorRole::muted), columnAxisBox_});
  row->addLayout(indexRow_);
  setLayout(row);
  for (QComboBox* box : {rowAxisBox_, columnAxisBox_}) box->setSizeAdjustPolicy(QComboBox::AdjustToContents);
}

void SliceSelector::setSlice(Extents shape, TensorSlice slice) {
  shape_ = std::move(shape);
  slice_ = std::move(slice);
  updateControls();
}

void SliceSelector::selectAxis(int& selected, int& other, int axis) {
  if (axis == other) other = selected;
  selected = axis;
  updateControls();
  onChanged_();
}

void SliceSelector::updateControls() {
  setVisible(shape_.size() >= 2);
  QStringList axisNames;
  clearLayout(indexRow_);
  for (int axis = 0; axis < std::ssize(shape_); ++axis) {
    axisNames << QString("axis %1 (%2)").arg(axis).arg(shape_[axis]);
    if (axis == slice_.rowAxis || axis == slice_.columnAxis || shape_[axis] <= 1) continue;
    auto* indexBox = new QSpinBox;
    indexBox->setAccessibleName(QString("Index along axis %1").arg(axis));
    indexBox->setRange(0, static_cast<int>(std::min<Index>(shape_[axis] - 1, std::numeric_limits<int>::max())));
    indexBox->setValue(static_cast<int>(slice_.index[axis]));
    connect(indexBox, &QSpinBox::valueChanged, this, [this, axis](int index) {
      slice_.index[axis] = index;
      onChanged_();
    });
    indexRow_->addWidget(new Label(QString("Axis %1").arg(axis), ColorRole::muted));
    indexRow_->addWidget(indexBox);
  }
  setItems(rowAxisBox_, axisNames, slice_.rowAxis);
  setItems(columnAxisBox_, axisNames, slice_.columnAxis);
}

}  // namespace blascope

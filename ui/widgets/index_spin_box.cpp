#include "ui/widgets/index_spin_box.h"

#include <algorithm>
#include <limits>

namespace blascope {

QSpinBox* makeIndexSpinBox(const QString& name, const QString& tooltip) {
  auto* box = new QSpinBox;
  box->setAccessibleName(name);
  box->setPrefix(name + " ");
  box->setToolTip(tooltip);
  box->hide();
  return box;
}

void showIndexRange(QSpinBox* box, int first, Index count, Index value) {
  const QSignalBlocker blocker(box);
  box->setRange(first, static_cast<int>(std::min<Index>(first + count - 1, std::numeric_limits<int>::max())));
  if (box->value() != value) box->setValue(static_cast<int>(value));
  box->setVisible(count > 1);
}

}  // namespace blascope

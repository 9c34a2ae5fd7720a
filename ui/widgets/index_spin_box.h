#pragma once

#include <QSpinBox>

#include "engine/core/base/index.h"

namespace blascope {

/// Makes a hidden spin box that shows `name` before its value.
QSpinBox* makeIndexSpinBox(const QString& name, const QString& tooltip);
/// Sets the range to `count` values from `first`, without a signal. The box is visible only if there is a choice.
void showIndexRange(QSpinBox* box, int first, Index count, Index value);

}  // namespace blascope

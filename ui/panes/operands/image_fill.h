#pragma once

#include <QWidget>
#include <functional>

#include "ui/core/document.h"

namespace blascope {

/// Asks for an image file, reads it on another thread, and makes its darkness the values of one operand.
/// `prepareOperand` runs on that thread: it may edit the case, and returns the operand's index.
void fillWithImage(QWidget* parent, Document& document, std::function<int(Case&)> prepareOperand);

}  // namespace blascope

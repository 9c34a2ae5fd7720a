#pragma once

#include <QMenu>
#include <QPushButton>

#include "ui/widgets/controls.h"

namespace blascope {

/// A button that opens its menu, which starts empty.
inline QPushButton* makeMenuButton(const QString& text, const QString& tooltip) {
  QPushButton* button = makePushButton(text, tooltip, [] {});
  button->setAccessibleName(QString(text).remove('&'));
  button->setMenu(new QMenu(button));
  return button;
}

}  // namespace blascope

#pragma once

#include <QWidget>
#include <array>

#include "ui/core/session.h"

class QCheckBox;
class QMenu;
class QPushButton;

namespace blascope {

/// The experiments on a whole case: its storage order, the lock on its call, classic mistakes and picture fills.
class LayoutBar : public QWidget {
 public:
  /// `setupAction` shows or hides the setup column.
  LayoutBar(Session& session, QAction* setupAction);

 private:
  QPushButton* makeOrderButton(Order order, const QString& text, const QString& tooltip);
  void setLocked(bool isLocked);
  void fillMistakeMenu(QMenu* menu);
  void fillPictureMenu(QMenu* menu);
  void showCase();

  Session& session_;
  Document& document_;
  std::array<QPushButton*, 2> orderButtons_;  ///< Indexed by Order.
  QCheckBox* lockBox_;
};

}  // namespace blascope

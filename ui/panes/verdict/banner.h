#pragma once

#include <QWidget>

#include "ui/core/theme.h"

class QHBoxLayout;

namespace blascope {

class Label;

/// A tinted strip with an icon, a message and optional buttons.
class Banner : public QWidget {
 public:
  Banner();

  void showMessage(ColorRole colorRole, const QString& message);
  /// Sets a smaller line under the message.
  void setSubtitle(ColorRole colorRole, const QString& subtitle);
  void addButton(QWidget* button);
  /// A row of buttons under the message, which the caller fills and clears.
  QHBoxLayout* getChoiceRow() const { return choiceRow_; }
  ColorRole getColorRole() const { return colorRole_; }
  QString getMessage() const;

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  ColorRole colorRole_ = ColorRole::muted;
  QHBoxLayout* row_;
  QHBoxLayout* choiceRow_;
  Label* message_;
  Label* subtitle_;
};

}  // namespace blascope

#pragma once

#include <QLabel>

#include "ui/core/theme.h"

namespace blascope {

/// A plain-text label that follows the theme.
class Label : public QLabel {
 public:
  enum class FontRole { normal, strong, heading, headline, code };

  explicit Label(const QString& text = {}, ColorRole colorRole = ColorRole::normal,
                 FontRole fontRole = FontRole::normal);

  void setColorRole(ColorRole colorRole);
  /// Sets the text, and hides the label if `text` is empty.
  void showText(const QString& text);
  /// Enables word wrap, so that the label never widens its pane. Returns `this`.
  Label* enableWordWrap();
  /// Lets the label shrink below its text, which then ends in an ellipsis. Returns `this`.
  Label* enableEliding();

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  void updateStyle();

  ColorRole colorRole_;
  FontRole fontRole_;
  bool isElided_ = false;
};

}  // namespace blascope

#pragma once

#include <QLineEdit>
#include <functional>

#include "ui/core/document.h"

namespace blascope {

/// True for the undo and redo shortcuts, which a text widget must leave to the document.
bool isHistoryShortcut(const QEvent* event);

/// A line edit that modifies the case on each keystroke, and keeps incomplete input when the case is updated. Up and
/// Down step through its choices, or increment and decrement an integer.
class Field : public QLineEdit {
 public:
  /// If it throws InputError, the field shows the message and the case is unchanged.
  using Writer = std::function<void(Case&, const std::string& text)>;
  struct Choice {
    QString text, description;
    bool operator==(const Choice&) const = default;
  };

  /// `name` is the accessible name, which the Undo menu also shows.
  Field(Document& document, const QString& name, Writer write);

  /// Shows the case's current value. Deferred while the user is typing in this field.
  void showText(const QString& text);
  /// Sets the dimmed text at the field's right edge: the value of an expression.
  void setNote(const QString& note);
  void setChoices(std::vector<Choice> choices);
  void setHelp(const QString& plainText);
  /// Sets the preferred width, in digits.
  void setDigitCount(int digitCount);

  QSize sizeHint() const override;
  QSize minimumSizeHint() const override;

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void focusOutEvent(QFocusEvent* event) override;

 private:
  void commitText();
  void enterText(const QString& text);
  void stopTyping();
  void stepValue(int direction);
  void showChoices();
  void showError(const QString& message);
  int getArrowWidth() const { return choices_.empty() ? 0 : 16; }

  Document& document_;
  Writer write_;
  QString caseText_, note_, help_;
  std::vector<Choice> choices_;
  int digitCount_ = 5;
  bool isTyping_ = false, isCommitting_ = false, hasError_ = false;
};

}  // namespace blascope

#pragma once

#include <QLineEdit>
#include <functional>

namespace blascope {

/// The line edit for an element's value. As in a spreadsheet, leaving it commits the text, except with Escape.
class ElementEditor : public QLineEdit {
 public:
  /// `onCommit` applies text(), and returns false if it is invalid. `onAdvance` receives the key that ended the edit.
  ElementEditor(QWidget* parent, std::function<bool()> onCommit, std::function<void(Qt::Key)> onAdvance);

  /// Opens over `rect` of the parent. If `typedText` is not empty it replaces `value`, and every arrow key commits.
  void startEditing(const QRect& rect, const QString& value, const QString& typedText);

 protected:
  void focusInEvent(QFocusEvent* event) override;
  void focusOutEvent(QFocusEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;
  bool focusNextPrevChild(bool next) override;
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  bool commitPendingText();
  void finishEditing(Qt::Key key);

  std::function<bool()> onCommit_;
  std::function<void(Qt::Key)> onAdvance_;
  bool isReplacing_ = false;
};

}  // namespace blascope

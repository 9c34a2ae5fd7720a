#include "ui/panes/operands/element_editor.h"

#include <QApplication>
#include <QKeyEvent>
#include <algorithm>

namespace blascope {

ElementEditor::ElementEditor(QWidget* parent, std::function<bool()> onCommit, std::function<void(Qt::Key)> onAdvance)
    : QLineEdit(parent), onCommit_(std::move(onCommit)), onAdvance_(std::move(onAdvance)) {
  setAccessibleName("Element value");
  setAlignment(Qt::AlignCenter);
  hide();
}

void ElementEditor::startEditing(const QRect& rect, const QString& value, const QString& typedText) {
  const QSize size = rect.size()
                         .expandedTo({10 * fontMetrics().horizontalAdvance('0'), sizeHint().height()})
                         .boundedTo(parentWidget()->size());
  setGeometry(
      {QPoint(std::clamp(rect.center().x() - size.width() / 2 + 1, 0, parentWidget()->width() - size.width()),
              std::clamp(rect.center().y() - size.height() / 2 + 1, 0, parentWidget()->height() - size.height())),
       size});
  isReplacing_ = !typedText.isEmpty();
  setText(value);
  show();
  setFocus();
  selectAll();
  if (isReplacing_) insert(typedText);
}

bool ElementEditor::commitPendingText() {
  if (!isModified()) return true;
  setModified(false);
  return onCommit_();
}

void ElementEditor::finishEditing(Qt::Key key) {
  if (!commitPendingText()) return setModified(true);
  parentWidget()->setFocus();
  hide();
  onAdvance_(key);
}

void ElementEditor::focusInEvent(QFocusEvent* event) {
  qApp->installEventFilter(this);
  QLineEdit::focusInEvent(event);
}

void ElementEditor::focusOutEvent(QFocusEvent* event) {
  qApp->removeEventFilter(this);
  QLineEdit::focusOutEvent(event);
  // A click on a menu has already committed the text, and the editor's context menu must not commit it.
  if (event->reason() == Qt::PopupFocusReason || event->reason() == Qt::ActiveWindowFocusReason) return;
  commitPendingText();
  hide();
}

void ElementEditor::keyPressEvent(QKeyEvent* event) {
  const auto key = static_cast<Qt::Key>(event->key());
  const bool isHorizontalArrow = key == Qt::Key_Left || key == Qt::Key_Right;
  if (key == Qt::Key_Return || key == Qt::Key_Enter) {
    setModified(!text().isEmpty());  // Enter also copies an unchanged value to the entire selection.
    finishEditing(Qt::Key_Return);
  } else if (key == Qt::Key_Escape) {
    setModified(false);
    finishEditing(key);
  } else if (key == Qt::Key_Up || key == Qt::Key_Down || (isHorizontalArrow && isReplacing_)) {
    finishEditing(key);
  } else {
    QLineEdit::keyPressEvent(event);
    event->accept();  // The matrix would otherwise act on the keys that a line edit ignores.
  }
}

bool ElementEditor::focusNextPrevChild(bool next) {
  if (!hasFocus()) return QLineEdit::focusNextPrevChild(next);
  finishEditing(next ? Qt::Key_Tab : Qt::Key_Backtab);
  return true;
}

/// Tab bars, tool buttons, shortcuts and the close button all act without taking the focus.
bool ElementEditor::eventFilter(QObject* watched, QEvent* event) {
  const QEvent::Type type = event->type();
  if ((type == QEvent::MouseButtonPress && watched->isWidgetType() && watched != this) ||
      (type == QEvent::Shortcut && static_cast<QShortcutEvent*>(event)->key() != Qt::Key_Escape) ||
      (type == QEvent::Close && watched == window()))
    commitPendingText();
  return false;
}

}  // namespace blascope

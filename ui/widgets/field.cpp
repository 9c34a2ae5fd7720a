#include "ui/widgets/field.h"

#include <QKeyEvent>
#include <QMenu>
#include <QPainter>
#include <QToolTip>
#include <algorithm>

#include "engine/core/base/error.h"
#include "ui/core/flat_style.h"
#include "ui/core/text.h"

namespace blascope {

bool isHistoryShortcut(const QEvent* event) {
  if (event->type() != QEvent::ShortcutOverride) return false;
  const auto* keyEvent = static_cast<const QKeyEvent*>(event);
  return keyEvent->matches(QKeySequence::Undo) || keyEvent->matches(QKeySequence::Redo);
}

Field::Field(Document& document, const QString& name, Writer write) : document_(document), write_(std::move(write)) {
  setAccessibleName(name);
  setMaxLength(1 << 20);
  connect(this, &QLineEdit::textEdited, this, &Field::commitText);
  connect(&document, &Document::changed, this, [this] {
    if (!isCommitting_) stopTyping();
  });
}

void Field::commitText() {
  isTyping_ = true;
  Case editedCase = document_.getCase();
  try {
    write_(editedCase, text().trimmed().toStdString());
  } catch (const InputError& error) {
    return showError(toQString(error.what()));
  }
  showError({});
  isCommitting_ = true;
  document_.edit("Edit " + escapeMnemonics(accessibleName()), std::move(editedCase), this);
  isCommitting_ = false;
}

void Field::showError(const QString& message) {
  if (!hasError_ && message.isEmpty()) return;
  hasError_ = !message.isEmpty();
  setColorRole(this, hasError_ ? ColorRole::error : ColorRole::normal);
  setToolTip(toHtml(hasError_ ? message : help_));
  QToolTip::showText(mapToGlobal(QPoint(0, height() / 2)), toHtml(message), this);
}

void Field::enterText(const QString& text) {
  setText(text);
  commitText();
}

void Field::stopTyping() {
  if (!std::exchange(isTyping_, false)) return;
  showError({});
  showText(caseText_);
}

void Field::showText(const QString& text) {
  caseText_ = text;
  if (isTyping_ || text == this->text()) return;
  setText(text);
  if (!hasFocus()) setCursorPosition(0);
}

void Field::setNote(const QString& note) {
  if (std::exchange(note_, note) != note) update();
}

void Field::setChoices(std::vector<Choice> choices) {
  if (choices == choices_) return;
  choices_ = std::move(choices);
  setTextMargins(0, 0, std::max(0, getArrowWidth() - 3), 0);
}

void Field::setHelp(const QString& plainText) {
  if (std::exchange(help_, plainText) != plainText && !hasError_) setToolTip(toHtml(plainText));
}

void Field::setDigitCount(int digitCount) {
  digitCount_ = digitCount;
  updateGeometry();
}

QSize Field::sizeHint() const {
  return {digitCount_ * fontMetrics().horizontalAdvance('0') + 10, QLineEdit::sizeHint().height()};
}

QSize Field::minimumSizeHint() const { return sizeHint(); }

bool Field::event(QEvent* event) { return !isHistoryShortcut(event) && QLineEdit::event(event); }

void Field::paintEvent(QPaintEvent* event) {
  QLineEdit::paintEvent(event);
  QPainter painter(this);
  const QRect textRect = rect().adjusted(4, 0, -std::max(6, getArrowWidth()), 0);
  if (!note_.isEmpty() && fontMetrics().horizontalAdvance(text() + note_) + 4 < textRect.width()) {
    painter.setPen(getTheme().muted);
    painter.drawText(textRect, Qt::AlignRight | Qt::AlignVCenter, note_);
  }
  if (!choices_.empty()) drawChevron(&painter, QPointF(width() - getArrowWidth() / 2.0 - 1, height() / 2.0));
}

void Field::keyPressEvent(QKeyEvent* event) {
  const bool isDownKey = event->key() == Qt::Key_Down;
  if (event->key() == Qt::Key_F4 || (isDownKey && event->modifiers() & Qt::AltModifier)) return showChoices();
  if (isDownKey || event->key() == Qt::Key_Up) return stepValue(isDownKey ? -1 : 1);
  if ((event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) && !hasError_) return selectAll();
  QLineEdit::keyPressEvent(event);
}

void Field::stepValue(int direction) {
  const QString currentText = text().isEmpty() ? placeholderText() : text();
  bool isInteger = false;
  qlonglong number = currentText.toLongLong(&isInteger);
  if (!isInteger && note_.startsWith('=')) number = note_.mid(1).toLongLong(&isInteger);
  if (isInteger && qAbs(number / 2) < Band::unbounded) return enterText(QString::number(number + direction));
  if (choices_.empty()) return;
  const Index choiceCount = std::ssize(choices_);
  const Index choiceIndex = std::ranges::find(choices_, currentText, &Choice::text) - choices_.begin();
  enterText(choices_[choiceIndex == choiceCount ? 0 : (choiceIndex - direction + choiceCount) % choiceCount].text);
}

void Field::showChoices() {
  if (choices_.empty()) return;
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  menu->setMinimumWidth(width());
  for (const Choice& choice : choices_) {
    const QString label = choice.description.isEmpty() ? choice.text : choice.text + "\t" + choice.description;
    QAction* action = menu->addAction(escapeMnemonics(label), this, [this, choiceText = choice.text] {
      enterText(choiceText);
      if (!hasFocus()) setCursorPosition(0);
    });
    if (choice.text == text()) menu->setActiveAction(action);
  }
  menu->popup(mapToGlobal(rect().bottomLeft()));
}

void Field::mousePressEvent(QMouseEvent* event) {
  event->position().x() > width() - getArrowWidth() ? showChoices() : QLineEdit::mousePressEvent(event);
}

void Field::mouseMoveEvent(QMouseEvent* event) {
  QLineEdit::mouseMoveEvent(event);
  setCursor(event->position().x() > width() - getArrowWidth() ? Qt::ArrowCursor : Qt::IBeamCursor);
}

void Field::focusOutEvent(QFocusEvent* event) {
  QLineEdit::focusOutEvent(event);
  if (event->reason() == Qt::PopupFocusReason || event->reason() == Qt::ActiveWindowFocusReason) return;
  // An edit that the engine could not resolve stays visible, beside its error message.
  if (hasError_) stopTyping();
  isTyping_ = false;
  setCursorPosition(0);
}

}  // namespace blascope

#include "ui/widgets/label.h"

#include <QApplication>
#include <QPainter>

namespace blascope {

Label::Label(const QString& text, ColorRole colorRole, FontRole fontRole) : colorRole_(colorRole), fontRole_(fontRole) {
  setTextFormat(Qt::PlainText);
  setText(text);
  updateStyle();
  addThemeListener(this, [this] { updateStyle(); });
}

void Label::setColorRole(ColorRole colorRole) {
  if (std::exchange(colorRole_, colorRole) != colorRole) updateStyle();
}

void Label::showText(const QString& text) {
  setText(text);
  if (isHidden() != text.isEmpty()) setHidden(text.isEmpty());
}

Label* Label::enableWordWrap() {
  setWordWrap(true);
  setMinimumWidth(1);
  return this;
}

Label* Label::enableEliding() {
  isElided_ = true;
  setMinimumWidth(1);
  return this;
}

void Label::paintEvent(QPaintEvent* event) {
  if (!isElided_ || sizeHint().width() <= width()) return QLabel::paintEvent(event);
  QPainter(this).drawText(rect(), Qt::AlignVCenter, fontMetrics().elidedText(text(), Qt::ElideRight, width()));
}

void Label::updateStyle() {
  QPalette colors;
  colors.setColor(QPalette::WindowText, getTheme().getColor(colorRole_));
  colors.setColor(QPalette::Text, getTheme().getColor(colorRole_));
  setPalette(colors);

  QFont labelFont = fontRole_ == FontRole::code ? getCodeFont() : QApplication::font();
  labelFont.setBold(fontRole_ == FontRole::strong || fontRole_ == FontRole::heading);
  if (fontRole_ == FontRole::headline) labelFont.setPointSizeF(labelFont.pointSizeF() * 1.17);
  if (fontRole_ == FontRole::heading) {
    labelFont.setPointSizeF(labelFont.pointSizeF() * 0.88);
    labelFont.setCapitalization(QFont::AllUppercase);
    labelFont.setLetterSpacing(QFont::AbsoluteSpacing, 0.8);
  }
  setFont(labelFont);
}

}  // namespace blascope

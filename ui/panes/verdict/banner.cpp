#include "ui/panes/verdict/banner.h"

#include <QPainter>

#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"

namespace blascope {
namespace {

constexpr int iconAreaWidth = 52;
constexpr double iconRadius = 12;
/// Error messages quote the user's input, which can be of any length.
constexpr int maxMessageLength = 600;

/// Each colour role has a distinct icon shape, so that none depends on colour alone.
void paintIcon(QPainter& painter, ColorRole colorRole) {
  painter.setPen(Qt::NoPen);
  painter.setBrush(getTheme().getColor(colorRole));
  painter.drawEllipse(QPointF(), iconRadius, iconRadius);
  painter.setPen(QPen(getTheme().surface, 2.4, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
  switch (colorRole) {
    case ColorRole::success: return painter.drawPolyline(QPolygonF({{-5, 0.5}, {-1.5, 4}, {5, -4}}));
    case ColorRole::error: return painter.drawLines(QList<QLineF>{{-4, -4, 4, 4}, {-4, 4, 4, -4}});
    case ColorRole::warning: return painter.drawLines(QList<QLineF>{{0, -5.5, 0, 1}, {0, 5.3, 0, 5.5}});
    case ColorRole::accent: return painter.drawLines(QList<QLineF>{{0, 5.5, 0, -1}, {0, -5.3, 0, -5.5}});
    default: return painter.drawPoints(QPolygonF({{-5, 0}, {0, 0}, {5, 0}}));
  }
}

}  // namespace

Banner::Banner()
    : row_(makeRow({})),
      choiceRow_(makeRow({})),
      message_((new Label({}, ColorRole::normal, Label::FontRole::headline))->enableWordWrap()),
      subtitle_((new Label({}, ColorRole::muted))->enableWordWrap()) {
  message_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  auto* textColumn = new QVBoxLayout;
  textColumn->setSpacing(2);
  textColumn->addStretch();
  textColumn->addWidget(message_);
  textColumn->addLayout(choiceRow_);
  textColumn->addWidget(subtitle_);
  textColumn->addStretch();
  subtitle_->hide();
  row_->setContentsMargins(iconAreaWidth, 8, 12, 9);
  row_->setSpacing(8);
  row_->addLayout(textColumn, 1);
  row_->addStrut(iconRadius * 2);
  setLayout(row_);
}

void Banner::showMessage(ColorRole colorRole, const QString& message) {
  message_->setText(message.size() > maxMessageLength ? message.left(maxMessageLength) + "…" : message);
  if (std::exchange(colorRole_, colorRole) != colorRole) update();
}

void Banner::setSubtitle(ColorRole colorRole, const QString& subtitle) {
  subtitle_->setColorRole(colorRole);
  subtitle_->showText(subtitle.left(maxMessageLength));
}

void Banner::addButton(QWidget* button) { row_->addWidget(button); }

QString Banner::getMessage() const { return message_->text(); }

void Banner::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), getTheme().getTint(colorRole_));
  painter.fillRect(0, height() - 1, width(), 1,
                   blendColors(getTheme().getTint(colorRole_), getTheme().getColor(colorRole_), 0.3));
  painter.setRenderHint(QPainter::Antialiasing);
  painter.translate(iconAreaWidth / 2.0 + 1, height() / 2.0);
  paintIcon(painter, colorRole_);
}

}  // namespace blascope

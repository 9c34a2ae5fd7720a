#include "ui/core/flat_style.h"

#include <QPainter>
#include <QStyleOption>
#include <QWidget>

namespace blascope {
namespace {

constexpr int arrowWidth = 16, scrollBarWidth = 10;

void drawBox(QPainter* painter, const QRectF& rect, const QColor& fill, const QColor& borderColor) {
  painter->save();
  painter->setRenderHint(QPainter::Antialiasing);
  painter->setPen(borderColor);
  painter->setBrush(fill);
  painter->drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), 4, 4);
  painter->restore();
}

void drawPolyline(QPainter* painter, QPointF centre, const QPolygonF& points, const QColor& color) {
  painter->save();
  painter->setRenderHint(QPainter::Antialiasing);
  painter->setPen(QPen(color, 1.6, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
  painter->drawPolyline(points.translated(centre));
  painter->restore();
}

void drawField(const QStyleOption* option, QPainter* painter, const QWidget* widget) {
  const Theme& colors = getTheme();
  const ColorRole colorRole = getColorRole(widget);
  QColor borderColor = option->state & QStyle::State_MouseOver ? colors.muted : colors.border;
  if (option->state & QStyle::State_HasFocus) borderColor = colors.accent;
  if (colorRole != ColorRole::normal) borderColor = colors.getColor(colorRole);
  const bool isEnabled = option->state & QStyle::State_Enabled;
  drawBox(painter, option->rect, isEnabled ? colors.getTint(colorRole) : colors.window, borderColor);
  if (option->state & QStyle::State_HasFocus)
    drawBox(painter, option->rect.adjusted(1, 1, -1, -1), Qt::transparent, borderColor);
}

void drawButton(const QStyleOption* option, QPainter* painter, const QWidget* widget, bool isFlat) {
  const Theme& colors = getTheme();
  const bool isFilled = getColorRole(widget) != ColorRole::normal && option->state & QStyle::State_Enabled;
  QColor fill = colors.isDark ? blendColors(colors.window, colors.text, 0.07) : colors.surface;
  if (isFlat) fill = colors.window;
  if (option->state & QStyle::State_On) fill = blendColors(colors.surface, colors.accent, 0.2);
  if (isFilled) fill = colors.getColor(getColorRole(widget));
  if (option->state & QStyle::State_MouseOver) fill = blendColors(fill, colors.text, 0.07);
  if (option->state & QStyle::State_Sunken) fill = blendColors(fill, colors.text, 0.12);
  drawBox(painter, option->rect, fill, isFilled || isFlat ? fill : colors.border);
}

void drawCheckBox(const QStyleOption* option, QPainter* painter) {
  const Theme& colors = getTheme();
  const bool isChecked = option->state & QStyle::State_On;
  const QColor color = option->state & QStyle::State_Enabled ? colors.accent : colors.border;
  drawBox(painter, option->rect, isChecked ? color : colors.surface,
          isChecked ? color : blendColors(colors.border, colors.muted, 0.5));
  if (isChecked)
    drawPolyline(painter, QRectF(option->rect).center(), {{{-3, 0}, {-1, 2.5}, {3.2, -2.5}}}, colors.surface);
}

void drawSlider(const QStyleOption* option, QPainter* painter, const QRectF& handle) {
  const Theme& colors = getTheme();
  const QColor accent = option->state & QStyle::State_Enabled ? colors.accent : colors.border;
  const QColor trackColor = blendColors(colors.border, colors.muted, 0.4);
  QRectF track(option->rect.left() + 2, handle.center().y() - 2, option->rect.width() - 4, 4);
  drawBox(painter, track, trackColor, trackColor);
  track.setRight(handle.center().x());
  drawBox(painter, track, accent, accent);
  drawBox(painter, handle.adjusted(1, 0, -1, 0), accent, option->state & QStyle::State_HasFocus ? colors.text : accent);
}

void drawTabLabel(const QStyleOptionTab& tab, QPainter* painter) {
  const bool isSelected = tab.state & QStyle::State_Selected;
  painter->save();
  painter->setPen(isSelected || tab.state & QStyle::State_MouseOver ? getTheme().text : getTheme().muted);
  painter->drawText(tab.rect, Qt::AlignCenter | Qt::TextHideMnemonic, tab.text);
  if (isSelected) painter->fillRect(tab.rect.adjusted(6, tab.rect.height() - 2, -6, 0), getTheme().accent);
  if (tab.state & QStyle::State_HasFocus && tab.state & QStyle::State_KeyboardFocusChange)
    drawBox(painter, tab.rect.adjusted(3, 3, -3, -4), Qt::transparent, getTheme().accent);
  painter->restore();
}

}  // namespace

void setColorRole(QWidget* widget, ColorRole colorRole) {
  if (getColorRole(widget) == colorRole) return;
  widget->setProperty("tone", static_cast<int>(colorRole));
  widget->update();
}

ColorRole getColorRole(const QWidget* widget) {
  return widget ? static_cast<ColorRole>(widget->property("tone").toInt()) : ColorRole::normal;
}

void drawChevron(QPainter* painter, QPointF centre) {
  drawPolyline(painter, centre, {{{-3, -1.5}, {0, 1.5}, {3, -1.5}}}, getTheme().muted);
}

void FlatStyle::drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                              const QWidget* widget) const {
  const QRect& rect = option->rect;
  switch (element) {
    case PE_PanelLineEdit:
      // A frameless line edit is inside a combo box, which has already drawn the field.
      if (const auto* frame = qstyleoption_cast<const QStyleOptionFrame*>(option); frame && frame->lineWidth > 0)
        drawField(option, painter, widget);
      return;
    case PE_PanelButtonCommand: return drawButton(option, painter, widget, false);
    case PE_PanelButtonTool: return drawButton(option, painter, widget, option->state & State_AutoRaise);
    case PE_IndicatorCheckBox: return drawCheckBox(option, painter);
    case PE_FrameFocusRect:
      if (option->state & State_KeyboardFocusChange) drawBox(painter, rect, Qt::transparent, getTheme().muted);
      return;
    case PE_FrameStatusBarItem: return;
    case PE_PanelStatusBar:
    case PE_FrameTabWidget: return painter->fillRect(rect.x(), rect.y(), rect.width(), 1, getTheme().border);
    case PE_FrameTabBarBase: return painter->fillRect(rect.x(), rect.bottom(), rect.width(), 1, getTheme().border);
    case PE_Frame: return drawBox(painter, rect, Qt::transparent, getTheme().border);
    default: QProxyStyle::drawPrimitive(element, option, painter, widget);
  }
}

void FlatStyle::drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                            const QWidget* widget) const {
  const QRect& rect = option->rect;
  const auto* button = qstyleoption_cast<const QStyleOptionButton*>(option);
  const auto* bar = qstyleoption_cast<const QStyleOptionProgressBar*>(option);
  if (const auto* tab = qstyleoption_cast<const QStyleOptionTab*>(option); tab && element == CE_TabBarTab) {
    drawTabLabel(*tab, painter);
  } else if (const auto* item = qstyleoption_cast<const QStyleOptionMenuItem*>(option);
             item && element == CE_MenuBarItem) {
    const QColor fill = blendColors(getTheme().window, getTheme().text, option->state & State_Selected ? 0.1 : 0);
    drawBox(painter, rect.adjusted(0, 4, 0, -4), fill, fill);
    painter->fillRect(rect.x(), widget->height() - 1, rect.width(), 1, getTheme().border);
    drawItemText(painter, rect, Qt::AlignCenter | Qt::TextShowMnemonic, option->palette, true, item->text,
                 QPalette::WindowText);
  } else if (element == CE_MenuBarEmptyArea) {
    painter->fillRect(rect.x(), rect.bottom(), rect.width(), 1, getTheme().border);
  } else if (element == CE_Splitter) {
    painter->fillRect(rect, getTheme().border);
  } else if (bar && element == CE_ProgressBar) {
    QRectF track(rect.x(), rect.center().y() - 3, rect.width(), 7);
    drawBox(painter, track, getTheme().border, getTheme().border);
    track.setWidth(std::max(7.0, track.width() * bar->progress / std::max(1, bar->maximum)));
    drawBox(painter, track, getTheme().accent, getTheme().accent);
  } else if (button && element == CE_PushButtonLabel && getColorRole(widget) != ColorRole::normal) {
    QStyleOptionButton filledOption = *button;
    if (option->state & State_Enabled) filledOption.palette.setColor(QPalette::ButtonText, getTheme().surface);
    QProxyStyle::drawControl(element, &filledOption, painter, widget);
  } else {
    QProxyStyle::drawControl(element, option, painter, widget);
  }
}

void FlatStyle::drawComplexControl(ComplexControl control, const QStyleOptionComplex* option, QPainter* painter,
                                   const QWidget* widget) const {
  if (control == CC_ComboBox) {
    drawField(option, painter, widget);
    const QRectF arrow = subControlRect(control, option, SC_ComboBoxArrow, widget);
    drawChevron(painter, arrow.center() - QPointF(1, 0));
  } else if (control == CC_Slider) {
    drawSlider(option, painter, subControlRect(control, option, SC_SliderHandle, widget));
  } else if (control == CC_ScrollBar) {
    const QColor color = blendColors(getTheme().border, getTheme().muted, option->state & State_MouseOver ? 0.7 : 0.2);
    painter->fillRect(option->rect, getTheme().window);
    drawBox(painter, subControlRect(control, option, SC_ScrollBarSlider, widget).adjusted(2, 2, -2, -2), color, color);
  } else {
    QProxyStyle::drawComplexControl(control, option, painter, widget);
  }
}

int FlatStyle::pixelMetric(PixelMetric metric, const QStyleOption* option, const QWidget* widget) const {
  switch (metric) {
    case PM_MenuBarItemSpacing: return 0;
    case PM_SplitterWidth: return 1;
    case PM_ScrollBarExtent: return scrollBarWidth;
    case PM_TabBarTabHSpace: return 28;
    case PM_TabBarTabVSpace: return 16;
    default: return QProxyStyle::pixelMetric(metric, option, widget);
  }
}

int FlatStyle::styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                         QStyleHintReturn* data) const {
  switch (hint) {
    case SH_ComboBox_Popup:
    case SH_ComboBox_AllowWheelScrolling:  // Scrolling a form past a combo box must not edit the case.
    case SH_DialogButtonBox_ButtonsHaveIcons:
    case SH_EtchDisabledText: return 0;
    default: return QProxyStyle::styleHint(hint, option, widget, data);
  }
}

QRect FlatStyle::subControlRect(ComplexControl control, const QStyleOptionComplex* option, SubControl subControl,
                                const QWidget* widget) const {
  const QRect& rect = option->rect;
  if (control == CC_ComboBox && subControl == SC_ComboBoxArrow)
    return rect.adjusted(rect.width() - arrowWidth, 0, 0, 0);
  if (control == CC_ComboBox && subControl == SC_ComboBoxEditField) return rect.adjusted(4, 2, 1 - arrowWidth, -2);
  return QProxyStyle::subControlRect(control, option, subControl, widget);
}

QSize FlatStyle::sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& contents,
                                  const QWidget* widget) const {
  QSize size = QProxyStyle::sizeFromContents(type, option, contents, widget);
  if (type == CT_ComboBox) size.setWidth(contents.width() + arrowWidth + 8);
  if (type == CT_ComboBox || type == CT_LineEdit) size.setHeight(option->fontMetrics.height() + 9);
  if (type == CT_MenuBarItem) size = {contents.width() + 18, option->fontMetrics.height() + 20};
  if (type == CT_ItemViewItem) size.rheight() += 7;
  if (type == CT_PushButton) size = {contents.width() + 24, option->fontMetrics.height() + 11};
  return size;
}

}  // namespace blascope

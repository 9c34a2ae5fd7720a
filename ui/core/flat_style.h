#pragma once

#include <QProxyStyle>

#include "ui/core/theme.h"

namespace blascope {

/// Tints a field or a combo box, or fills a button. Unlike a style sheet, it costs only a repaint.
void setColorRole(QWidget* widget, ColorRole colorRole);
ColorRole getColorRole(const QWidget* widget);
/// Draws the arrow of a drop-down control.
void drawChevron(QPainter* painter, QPointF centre);

/// Fusion, drawn flat in the theme's colours.
class FlatStyle : public QProxyStyle {
 public:
  FlatStyle() : QProxyStyle("Fusion") {}

  void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                     const QWidget* widget) const override;
  void drawControl(ControlElement element, const QStyleOption* option, QPainter* painter,
                   const QWidget* widget) const override;
  void drawComplexControl(ComplexControl control, const QStyleOptionComplex* option, QPainter* painter,
                          const QWidget* widget) const override;
  int pixelMetric(PixelMetric metric, const QStyleOption* option, const QWidget* widget) const override;
  int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                QStyleHintReturn* data) const override;
  QRect subControlRect(ComplexControl control, const QStyleOptionComplex* option, SubControl subControl,
                       const QWidget* widget) const override;
  QSize sizeFromContents(ContentsType type, const QStyleOption* option, const QSize& contents,
                         const QWidget* widget) const override;
};

}  // namespace blascope

#include "ui/core/element_colors.h"

#include <QPainter>

#include "ui/core/text.h"

namespace blascope {
namespace {

QRgb getStateColor(const Theme& colors, DisplayState state) {
  switch (state) {
    case DisplayState::nan: return colors.isDark ? 0xffff6fc0 : 0xffd6248c;
    case DisplayState::infinite: return colors.isDark ? 0xfff4f4f4 : 0xff1a1a1a;
    case DisplayState::uninitialized: return colors.isDark ? 0xffd9c95e : 0xfff7ea7c;
    case DisplayState::outOfBoundsRead:
    case DisplayState::invalidRead: return colors.isDark ? 0xffe5585c : 0xffb01c28;
    case DisplayState::unwritten: return colors.isDark ? 0xff737c89 : 0xff8d96a3;
    case DisplayState::notCopied: return colors.isDark ? 0xffa9805a : 0xff6b4a2b;
    case DisplayState::unstored: break;
  }
  return blendColors(colors.surface, colors.border, 0.3).rgb();
}

QRgb interpolateRamp(const std::array<QColor, 3>& stops, double fraction) {
  return (fraction < 0.5 ? blendColors(stops[0], stops[1], 2 * fraction)
                         : blendColors(stops[1], stops[2], 2 * fraction - 1))
      .rgb();
}

}  // namespace

std::optional<DisplayState> toDisplayState(ElementStatus mark) {
  switch (mark) {
    case element_status::unstored: return DisplayState::unstored;
    case element_status::infinite: return DisplayState::infinite;
    case element_status::nan: return DisplayState::nan;
    case element_status::uninitialized: return DisplayState::uninitialized;
    case element_status::outOfBoundsRead: return DisplayState::outOfBoundsRead;
    case element_status::invalidRead: return DisplayState::invalidRead;
    case element_status::unwritten: return DisplayState::unwritten;
    case element_status::notCopied: return DisplayState::notCopied;
    default: return {};
  }
}

QString getStateName(DisplayState state) {
  using namespace element_status;
  return toQString(std::array<std::string_view, displayStates.size()>{
      "NaN", "infinity", getInvalidReadName(uninitialized), getInvalidReadName(outOfBoundsRead),
      getInvalidReadName(invalidRead), "never written", "not copied", "not stored"}[static_cast<int>(state)]);
}

void paintState(QPainter& painter, const QRectF& rect, DisplayState state, bool showName) {
  const QRgb fill = getStateColor(getTheme(), state);
  painter.fillRect(rect, QColor(fill));
  if (showName && state != DisplayState::unstored &&
      painter.fontMetrics().horizontalAdvance(getStateName(state)) + 6 < rect.width()) {
    painter.setPen(ElementColors::getTextColor(fill));
    painter.drawText(rect, Qt::AlignCenter, getStateName(state));
    return;
  }
  const double radius = std::min({rect.width() * 0.26, rect.height() * 0.26, 6.0});
  if (radius < 2) return;
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.translate(rect.center());
  painter.scale(radius, radius);
  painter.setPen(
      QPen(state == DisplayState::unstored ? getTheme().muted : ElementColors::getTextColor(fill), 1.3 / radius));
  painter.setBrush(Qt::NoBrush);
  switch (state) {
    case DisplayState::nan: painter.drawLines(QList<QLineF>{{-1, -1, 1, 1}, {-1, 1, 1, -1}}); break;
    case DisplayState::infinite:
      for (const double x : {-0.65, 0.65}) painter.drawEllipse(QPointF(x, 0), 0.65, 0.65);
      break;
    case DisplayState::uninitialized: painter.drawPolygon(QPolygonF({{0, -1}, {1.1, 0.9}, {-1.1, 0.9}})); break;
    case DisplayState::outOfBoundsRead:
    case DisplayState::invalidRead: painter.drawPolygon(QPolygonF({{0, -1.1}, {1.1, 0}, {0, 1.1}, {-1.1, 0}})); break;
    case DisplayState::unwritten: painter.drawRect(QRectF(-0.9, -0.9, 1.8, 1.8)); break;
    case DisplayState::notCopied: painter.drawLines(QList<QLineF>{{-1, 0, 1, 0}, {1, -1, 1, 1}}); break;
    case DisplayState::unstored: painter.drawEllipse(QPointF(), 0.15, 0.15); break;
  }
  painter.restore();
}

ElementColors::ElementColors(const Theme& colors) : matchColor_(colors.getTint(ColorRole::success).rgb()) {
  using Ramp = std::array<QColor, 3>;
  const Ramp positive = colors.isDark ? Ramp{0x1d232c, 0x23578a, 0x5fb0ee} : Ramp{0xf5f8fc, 0x9cc6ea, 0x2c73b8};
  const Ramp negative = colors.isDark ? Ramp{0x1d232c, 0x543d78, 0xb08ae0} : Ramp{0xf5f8fc, 0xc5b0de, 0x7750a8};
  const Ramp mismatch = colors.isDark ? Ramp{0x94461a, 0xdc6f22, 0xffb070} : Ramp{0xfbb273, 0xf0802e, 0xb5350a};
  const Ramp error = colors.isDark ? Ramp{0x1a1d24, 0x2a9a8a, 0xf6ee6a} : Ramp{0xfcfce8, 0x55bba6, 0x14265c};
  for (int i = 0; i <= stepCount; ++i) {
    const double fraction = static_cast<double>(i) / stepCount;
    values_[stepCount + i] = interpolateRamp(positive, fraction);
    values_[stepCount - i] = interpolateRamp(negative, fraction);
    differences_[i] = interpolateRamp(mismatch, fraction);
    errors_[i] = interpolateRamp(error, fraction);
  }
  for (const DisplayState state : displayStates) states_[static_cast<int>(state)] = getStateColor(colors, state);
}

const ElementColors& getElementColors() {
  static std::array<std::optional<ElementColors>, 2> colorsByTheme;
  auto& colors = colorsByTheme[getTheme().isDark ? 1 : 0];
  return colors ? *colors : colors.emplace();
}

QColor ElementColors::getTextColor(QRgb background) { return qGray(background) > 124 ? 0x14181e : 0xf8fafc; }

}  // namespace blascope

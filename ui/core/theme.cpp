#include "ui/core/theme.h"

#include <QApplication>
#include <QFontDatabase>
#include <QPalette>
#include <QPointer>
#include <QToolTip>
#include <array>

#include "ui/core/flat_style.h"

namespace blascope {
namespace {

const Theme lightTheme{.isDark = false,
                       .window = 0xf4f5f7,
                       .surface = 0xffffff,
                       .border = 0xd2d6dd,
                       .text = 0x1c2128,
                       .muted = 0x626b78,
                       .accent = 0x1f66d0,
                       .success = 0x007d6e,
                       .warning = 0x946200,
                       .error = 0xc8400a,
                       .expected = 0x0072b2,
                       .read = 0xd97a00};
const Theme darkTheme{.isDark = true,
                      .window = 0x20242b,
                      .surface = 0x15181d,
                      .border = 0x3a414c,
                      .text = 0xe4e8ee,
                      .muted = 0x98a2b0,
                      .accent = 0x62a4ff,
                      .success = 0x3cc9b3,
                      .warning = 0xe6b84a,
                      .error = 0xff8a54,
                      .expected = 0x56b4e9,
                      .read = 0xf0a530};
const Theme* currentTheme = &lightTheme;
double currentFontScale = 1;

std::vector<std::pair<QPointer<QObject>, std::function<void()>>> themeListeners;

void notifyThemeListeners() {
  std::erase_if(themeListeners, [](const auto& listener) { return !listener.first; });
  for (const auto& [context, callback] : std::vector(themeListeners))
    if (context) callback();
}

QPalette makePalette(const Theme& colors) {
  QPalette palette(colors.window, colors.window);
  for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
    palette.setColor(role, colors.text);
    palette.setColor(QPalette::Disabled, role, blendColors(colors.muted, colors.window, 0.35));
  }
  for (const auto role : {QPalette::Base, QPalette::ToolTipBase, QPalette::HighlightedText})
    palette.setColor(role, colors.surface);
  for (const auto role : {QPalette::Highlight, QPalette::Link, QPalette::LinkVisited})
    palette.setColor(role, colors.accent);
  palette.setColor(QPalette::AlternateBase, colors.window);
  palette.setColor(QPalette::PlaceholderText, blendColors(colors.muted, colors.surface, 0.15));
  palette.setColor(QPalette::Mid, colors.border);
  palette.setColor(QPalette::Dark, colors.muted);
  return palette;
}

}  // namespace

QColor Theme::getColor(ColorRole colorRole) const {
  return std::array{text, muted, accent, success, warning, error}[static_cast<int>(colorRole)];
}

QColor Theme::getTint(ColorRole colorRole) const {
  if (colorRole == ColorRole::normal) return surface;
  return blendColors(surface, colorRole == ColorRole::warning ? QColor(0xf0b400) : getColor(colorRole),
                     isDark ? 0.16 : 0.1);
}

QColor Theme::getSeriesColor(int index) const {
  // The first six are from the Okabe-Ito palette, which suits the common kinds of colour blindness.
  constexpr std::array<QRgb, 8> colors{0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0x7f7f7f, 0x8f7ad6};
  const QColor color = colors[index % colors.size()];
  return isDark ? color.lighter(120) : color;
}

const Theme& getTheme() { return *currentTheme; }

void applyTheme(bool isDark) {
  currentTheme = isDark ? &darkTheme : &lightTheme;
  if (!dynamic_cast<FlatStyle*>(QApplication::style())) QApplication::setStyle(new FlatStyle);
  QApplication::setPalette(makePalette(getTheme()));
  QToolTip::setPalette(QApplication::palette());
  notifyThemeListeners();
}

double getFontScale() { return currentFontScale; }

void setFontScale(double scale) {
  if (std::exchange(currentFontScale, scale) == scale) return;
  static const QFont defaultFont = QApplication::font();
  QFont font = defaultFont;
  font.setPointSizeF(defaultFont.pointSizeF() * scale);
  QApplication::setFont(font);
  notifyThemeListeners();
}

void addThemeListener(QObject* context, std::function<void()> callback) {
  themeListeners.emplace_back(context, std::move(callback));
}

QFont getCodeFont() {
  QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
  font.setPointSizeF(QApplication::font().pointSizeF());
  return font;
}

QFont makeBoldFont(QFont font, bool isBold) {
  font.setBold(isBold);
  return font;
}

QColor blendColors(const QColor& from, const QColor& to, double fraction) {
  const auto interpolate = [&](int a, int b) { return qRound(a + (b - a) * fraction); };
  return {interpolate(from.red(), to.red()), interpolate(from.green(), to.green()),
          interpolate(from.blue(), to.blue())};
}

}  // namespace blascope

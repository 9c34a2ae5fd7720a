#pragma once

#include <QColor>
#include <QFont>
#include <functional>

class QObject;

namespace blascope {

/// A semantic colour. No information depends on red against green, and each role also has a word or a glyph.
enum class ColorRole { normal, muted, accent, success, warning, error };

struct Theme {
  bool isDark = false;
  QColor window, surface, border, text, muted;  ///< `surface` is the background of fields, matrices and charts.
  QColor accent, success, warning, error;
  QColor expected, read;  ///< For elements that the formula uses, and elements that the call reads.

  QColor getColor(ColorRole colorRole) const;
  /// A light tint of `colorRole`, as a background for normal text.
  QColor getTint(ColorRole colorRole) const;
  /// The colour of chart series `index`. Colours repeat after eight.
  QColor getSeriesColor(int index) const;
};

const Theme& getTheme();
/// Sets the style, palette and font of the entire application.
void applyTheme(bool isDark);
/// Sets the application font to `scale` times the system's size.
void setFontScale(double scale);
double getFontScale();
/// Calls `callback` after each change of colours or font, while `context` exists. Widgets repaint automatically.
void addThemeListener(QObject* context, std::function<void()> callback);

QFont getCodeFont();
QFont makeBoldFont(QFont font, bool isBold = true);
/// `fraction` 0 gives `from`, and 1 gives `to`.
QColor blendColors(const QColor& from, const QColor& to, double fraction);

}  // namespace blascope

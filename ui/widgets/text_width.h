#pragma once

#include <QFontMetricsF>

namespace blascope {

/// The width of `text` without kerning. Shaping a short text, as horizontalAdvance() does, takes many times as long.
inline double sumCharacterWidths(const QFontMetricsF& metrics, const QString& text) {
  double width = 0;
  for (const QChar character : text) width += metrics.horizontalAdvance(character);
  return width;
}

}  // namespace blascope

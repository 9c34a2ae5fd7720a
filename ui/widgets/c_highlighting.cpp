#include "ui/widgets/c_highlighting.h"

#include <QRegularExpression>
#include <array>

#include "ui/core/theme.h"

namespace blascope {

HighlightedLine highlightCLine(const QString& text, bool startsInComment) {
  static const QRegularExpression tokenPattern(
      R"((//.*|/\*.*?(?:\*/|$))|\b(?:(cu(?:blas|da)\w+)|(CU(?:BLAS|DA)_\w+)|(\d[\w.]*)|)"
      R"((for|if|else|while|return|const|sizeof|void|int|long|unsigned|float|double|size_t|dim3|__\w+|)"
      R"(template|typename|class|struct|constexpr|extern|static|auto|bool|true|false|asm|volatile|threadIdx|blockIdx|blockDim|gridDim))\b)");
  const std::array colors{getTheme().muted, getTheme().accent, getTheme().success, getTheme().warning,
                          getTheme().getSeriesColor(3)};
  HighlightedLine line;
  const auto addFormat = [&](qsizetype start, qsizetype length, const QColor& color) {
    line.formats.emplace_back(static_cast<int>(start), static_cast<int>(length), QTextCharFormat())
        .format.setForeground(color);
  };
  qsizetype start = 0;
  if (startsInComment) {
    const qsizetype commentEnd = text.indexOf("*/");
    line.endsInComment = commentEnd < 0;
    start = line.endsInComment ? text.size() : commentEnd + 2;
    addFormat(0, start, getTheme().muted);
  }
  for (const QRegularExpressionMatch& match : tokenPattern.globalMatch(text, start)) {
    addFormat(match.capturedStart(), match.capturedLength(), colors[match.lastCapturedIndex() - 1]);
    line.endsInComment = match.captured(1).startsWith("/*") && !match.captured(1).endsWith("*/");
  }
  return line;
}

}  // namespace blascope

#include "ui/window/tour_code.h"

#include <QSet>

#include "ui/core/text.h"
#include "ui/core/theme.h"
#include "ui/panes/verdict/code_diff.h"

namespace blascope {
namespace {

constexpr qsizetype maxSlideLineCount = 3, maxSlideLineLength = 240;

QString getHighlightColor(ColorRole colorRole) {
  return blendColors(getTheme().surface, getTheme().getColor(colorRole), 0.3).name();
}

QStringList splitCodeLines(const std::string& code) {
  QStringList lines;
  for (const QString& line : toQString(code).split('\n')) lines << line.simplified();
  return lines;
}

QString joinSlideLines(QStringList lines) {
  lines.removeAll(QString());
  if (lines.size() > maxSlideLineCount) {
    lines.resize(maxSlideLineCount);
    lines.last() += "  …";
  }
  for (QString& line : lines)
    if (line.size() > maxSlideLineLength) line = line.left(maxSlideLineLength) + "…";
  return lines.join('\n');
}

QString formatHighlighted(const QString& text, ColorRole colorRole) {
  return "<span style='background:" + getHighlightColor(colorRole) + "'>" + toHtml(text) + "</span>";
}

/// Both texts are empty if `fix` changes only the storage.
CodeDiff diffChangedLines(const ResolvedCase& resolved, const Fix& fix) {
  const auto getExclusiveLines = [](QStringList lines, const QStringList& otherLines) {
    const QSet<QString> others(otherLines.begin(), otherLines.end());
    lines.removeIf([&](const QString& line) { return others.contains(line); });
    return joinSlideLines(lines);
  };
  const QStringList before = splitCodeLines(fix.before + '\n' + resolved.source.kernel),
                    after = splitCodeLines(fix.after + '\n' + fix.repaired.kernel);
  const QString removed = getExclusiveLines(before, after), added = getExclusiveLines(after, before);
  const CodeDiff diff =
      highlightDifferences(removed, added, getHighlightColor(ColorRole::error), getHighlightColor(ColorRole::success));
  return {removed.isEmpty() ? "" : diff.before, added.isEmpty() ? "" : diff.after};
}

}  // namespace

QString formatFaultyCode(const ResolvedCase& resolved, const Diagnosis* diagnosis) {
  QString code = diagnosis && diagnosis->fix ? diffChangedLines(resolved, *diagnosis->fix).before : "";
  if (code.isEmpty()) code = toHtml(joinSlideLines(splitCodeLines(resolved.program.code)));
  if (!diagnosis || diagnosis->findings.empty()) return code;
  const QStringList kernelLines = splitCodeLines(resolved.source.kernel);
  QStringList faultyLines;
  for (const int line : diagnosis->findings[0].kernelLines)
    faultyLines << QString("line %1:  %2").arg(line).arg(kernelLines.value(line - 1));
  return faultyLines.isEmpty() ? code
                               : code + "<br>" + formatHighlighted(joinSlideLines(faultyLines), ColorRole::error);
}

QString formatFixedCode(const ResolvedCase& resolved, const Fix& fix) {
  const CodeDiff diff = diffChangedLines(resolved, fix);
  QStringList storageChanges;
  for (const std::string& change : fix.storageChanges) storageChanges << toQString(change);
  QString rows;
  const auto addRow = [&](const char* sign, const QString& html) {
    if (!html.isEmpty()) rows += QString("<tr><td>%1&nbsp;</td><td>%2</td></tr>").arg(sign, html);
  };
  addRow("−", diff.before);
  addRow("+", diff.after);
  if (!storageChanges.isEmpty()) addRow("+", formatHighlighted(joinSlideLines(storageChanges), ColorRole::success));
  return "<table>" + rows + "</table>";
}

}  // namespace blascope

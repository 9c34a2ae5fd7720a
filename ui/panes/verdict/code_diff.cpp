#include "ui/panes/verdict/code_diff.h"

#include <QRegularExpression>
#include <vector>

namespace blascope {
namespace {

/// Above this many token pairs, the code is highlighted from its first difference to its last.
constexpr qsizetype maxAlignedPairs = 250'000;

/// Splits `code` into arguments, and the punctuation and whitespace between them.
QStringList splitTokens(const QString& code) {
  static const QRegularExpression tokenPattern(R"([^\s,();](?:[^,();\n]*[^\s,();])?|\s+|.)");
  QStringList tokens;
  for (auto matches = tokenPattern.globalMatch(code.trimmed()); matches.hasNext();) tokens << matches.next().captured();
  return tokens;
}

/// Sets `removed` and `added` for the tokens of `a` and `b` that are not in their longest common subsequence.
void alignTokens(const QStringList& a, const QStringList& b, std::vector<bool>& removed, std::vector<bool>& added) {
  qsizetype prefixLength = 0, endA = a.size(), endB = b.size();
  for (; prefixLength < endA && prefixLength < endB && a[prefixLength] == b[prefixLength]; ++prefixLength)
    removed[prefixLength] = added[prefixLength] = false;
  while (prefixLength < endA && prefixLength < endB && a[endA - 1] == b[endB - 1])
    removed[--endA] = added[--endB] = false;
  const qsizetype rows = endA - prefixLength, cols = endB - prefixLength;
  if (rows * cols > maxAlignedPairs) return;
  std::vector lcsLength(rows + 1, std::vector<int>(cols + 1));
  for (qsizetype i = rows - 1; i >= 0; --i)
    for (qsizetype j = cols - 1; j >= 0; --j)
      lcsLength[i][j] = a[prefixLength + i] == b[prefixLength + j] ? lcsLength[i + 1][j + 1] + 1
                                                                   : std::max(lcsLength[i + 1][j], lcsLength[i][j + 1]);
  for (qsizetype i = 0, j = 0; i < rows && j < cols;) {
    if (a[prefixLength + i] == b[prefixLength + j])
      removed[prefixLength + i++] = added[prefixLength + j++] = false;
    else
      ++(lcsLength[i + 1][j] >= lcsLength[i][j + 1] ? i : j);
  }
}

QString highlightTokens(const QStringList& tokens, const std::vector<bool>& changed, const QString& color) {
  QString text = "<span style='white-space:pre-wrap'>";
  for (qsizetype i = 0; i < tokens.size(); ++i) {
    const QString token = tokens[i].toHtmlEscaped();
    text += changed[i] ? "<b style='background:" + color + "'>" + token + "</b>" : token;
  }
  return text + "</span>";
}

}  // namespace

CodeDiff highlightDifferences(const QString& before, const QString& after, const QString& removedColor,
                              const QString& addedColor) {
  const QStringList a = splitTokens(before), b = splitTokens(after);
  std::vector<bool> removed(a.size(), true), added(b.size(), true);
  alignTokens(a, b, removed, added);
  return {highlightTokens(a, removed, removedColor), highlightTokens(b, added, addedColor)};
}

}  // namespace blascope

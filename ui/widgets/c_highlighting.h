#pragma once

#include <QTextLayout>

namespace blascope {

struct HighlightedLine {
  QList<QTextLayout::FormatRange> formats;
  bool endsInComment = false;
};

/// Colours one line of C or CUDA. `startsInComment` is true inside a block comment.
HighlightedLine highlightCLine(const QString& text, bool startsInComment);

}  // namespace blascope

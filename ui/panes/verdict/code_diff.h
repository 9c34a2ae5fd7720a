#pragma once

#include <QString>

namespace blascope {

struct CodeDiff {
  QString before, after;
};

/// Returns both versions as rich text, with differing tokens in bold on `removedColor` and `addedColor`.
CodeDiff highlightDifferences(const QString& before, const QString& after, const QString& removedColor,
                              const QString& addedColor);

}  // namespace blascope

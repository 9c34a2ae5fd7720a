#pragma once

#include <functional>
#include <string>

class QImage;
class QString;

namespace blascope {

class CaseWindow;

/// Runs on another thread, so it must own the data that it reads.
using ContentGenerator = std::function<std::string()>;
ContentGenerator makePngGenerator(const QImage& image);

/// Writes to `path`, or to the clipboard if `path` is empty. `window` reports success or failure.
void exportContent(CaseWindow& window, const QString& path, ContentGenerator generate);
/// Asks the user for a path, then calls exportContent().
void exportAs(CaseWindow& window, const QString& fileName, ContentGenerator generate);

}  // namespace blascope

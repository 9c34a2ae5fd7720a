#include "ui/window/tour_steps.h"

#include <QDir>

#include "engine/core/base/error.h"
#include "engine/core/base/files.h"
#include "engine/core/matrix_io/text/lines.h"
#include "engine/frontend/import/import.h"
#include "engine/model/case/case_file.h"
#include "ui/core/text.h"
#include "ui/window/gallery.h"
#include "ui/window/tour.h"

namespace blascope {
namespace {

constexpr Index maxTourBytes = Index{1} << 20;

std::vector<TourStep> readTourFile(const QString& path) {
  try {
    std::vector<TourStep> steps =
        parseTour(isResourcePath(path) ? readResource(path) : decodeText(readFile(toNativePath(path), maxTourBytes)));
    for (TourStep& step : steps)
      step.file = QDir::cleanPath(QFileInfo(path).dir().absoluteFilePath(toQString(step.file))).toStdString();
    return steps;
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.toStdString(), error.what());
  }
}

}  // namespace

bool isTourFile(const QString& path) { return path.endsWith(toQString(tourSuffix), Qt::CaseInsensitive); }

std::vector<TourStep> loadTourSteps(const QStringList& paths) {
  std::vector<TourStep> steps;
  for (const QString& path : paths) {
    const std::string file = QFileInfo(path).absoluteFilePath().toStdString();
    if (isTourFile(path))
      steps.append_range(readTourFile(path));
    else
      for (const bool appliesFix : {false, true}) steps.push_back({.file = file, .appliesFix = appliesFix});
  }
  for (const TourStep& step : steps) {
    if (isTourFile(toQString(step.file))) throw InputError("a tour's step names another tour, {}", step.file);
    if (!QFileInfo(toQString(step.file)).isFile())
      throw InputError("the tour names {}, which is not a file", step.file);
  }
  return steps;
}

Case loadTourCase(const QString& path) {
  if (isResourcePath(path)) return parseCase(readResource(path));
  const std::string file = toNativePath(path);
  if (!isSourceFile(file)) return readCase(file);
  const Import imported = importSource(readFile(file, maxSourceBytes));
  if (!imported.error.empty()) throw InputError("{}: {}", file, imported.error);
  return imported.importedCase;
}

}  // namespace blascope

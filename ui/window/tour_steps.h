#pragma once

#include <QStringList>
#include <vector>

#include "engine/model/case/case.h"
#include "engine/model/case/tour_file.h"

namespace blascope {

/// The steps of startTour(), with absolute paths to files that exist. Throws InputError.
std::vector<TourStep> loadTourSteps(const QStringList& paths);

/// Reads a case from a file or a resource. Source code is imported, which does not run it. Throws InputError.
Case loadTourCase(const QString& path);

}  // namespace blascope

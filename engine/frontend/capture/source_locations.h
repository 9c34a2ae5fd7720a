#pragma once

#include "engine/frontend/capture/capture_file.h"

namespace blascope::capture {

/// Runs binutils' addr2line on each site. Sites that it cannot resolve are omitted.
std::vector<SourceLocation> findSourceLocations(const std::map<Id, Site>& sites);

/// "solver.cu:41", "app+0x1a2b (solve)" or "libtorch_cuda.so+0x1a2b".
std::string formatSite(const Capture& capture, Id site);

}  // namespace blascope::capture

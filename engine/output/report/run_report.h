#pragma once

#include "engine/frontend/capture/capture_file.h"

// The reports of a capture that has a run.
namespace blascope {

/// Without the program's own output.
std::string formatRunText(const capture::Capture& capture);
std::string formatRunJson(const capture::Capture& capture);

}  // namespace blascope

#pragma once

#include "engine/frontend/capture/control.h"

namespace blascope::capture {

/// Writes each routine's array extents to `control`. `only` names routines or families, and is empty for all. Throws
/// InputError for a name that is neither.
void fillExtentTable(ControlBlock& control, const std::vector<std::string>& only);

}  // namespace blascope::capture

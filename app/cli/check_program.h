#pragma once

#include "app/cli/check.h"

namespace blascope {

/// `blascope check` of source files, or of a stored run, which is only reported.
int runProgramCheck(const CheckCommand& command);

}  // namespace blascope

#pragma once

#include "engine/frontend/capture/capture_file.h"

namespace blascope::program {

/// The verdict of a run that was stopped before it found a fault.
inline constexpr std::string_view uncheckedVerdict = "unchecked";

/// Sets the verdict and the summary of the capture's run, and the verdicts and descriptions of its steps. A match
/// needs `hasCheckedAllBlocks`.
void assignVerdicts(capture::Capture& capture, bool hasCheckedAllBlocks);

}  // namespace blascope::program

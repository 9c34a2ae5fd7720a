#pragma once

#include "engine/frontend/capture/resolved_call.h"

namespace blascope::capture {

/// The GPU's output compared with the routine's formula on the recorded inputs.
struct OutputComparison {
  Index elementCount = 0;
  Index mismatchCount = 0;  ///< Elements that differ by more than the tolerance.
  Index nonFiniteCount = 0;
  std::string firstMismatch, firstNonFinite;  ///< "C[1,2] is 5, and should be 7"
  std::vector<std::string> nonFiniteInputs;   ///< Searched only if there is a mismatch or a non-finite output.
};

/// Empty if the required bytes were not recorded. The call must have no hazard.
std::optional<OutputComparison> compareOutputs(const Capture& capture, const CapturedCall& captured,
                                               const ResolvedCall& resolvedCall, const TaskContext& task);

}  // namespace blascope::capture

#pragma once

#include "engine/frontend/program/specification/recorded_run.h"

namespace blascope::program {

/// A call of a run, as `blascope capture` would have recorded it.
struct StepCall {
  capture::Capture capture;               ///< Its only call is the step's.
  std::vector<std::string> operandNames;  ///< The buffers' names, indexed as RoutineSemantics::arrays.
};

/// Scalars are always copied, and arrays if `includesArrays`. Throws InputError and DeviceError.
StepCall makeStepCall(const RecordedRun& recorded, Index step, bool includesArrays);

}  // namespace blascope::program

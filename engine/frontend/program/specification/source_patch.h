#pragma once

#include "engine/analysis/diagnose/diagnosis.h"
#include "engine/frontend/program/specification/slice_case.h"

namespace blascope::program {

/// The fix of a slice's case, as a change to the program's source where it can be translated.
capture::RunFix makeRunFix(const RecordedRun& recorded, const SliceCase& sliceCase, const ResolvedCase& original,
                           const Fix& fix);

}  // namespace blascope::program

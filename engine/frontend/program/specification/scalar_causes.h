#pragma once

#include "engine/frontend/program/specification/slice.h"

// Mistakes in a program's scalars, which a case cannot show since it has only their values.
namespace blascope::program {

/// `call`, which is that of `step`, with the values that its scalars have in their declared types.
Call applyDeclaredScalars(const capture::RunStep& step, Call call);
/// If a call of `slice` takes the bytes of a variable such as alpha as another type.
std::optional<capture::RunFinding> findMistypedScalar(const RecordedRun& recorded, const Slice& slice);
/// If `variant`, a variant of the call at `stepIndex`, has a number in place of a scale in device memory.
std::optional<capture::RunFinding> findInvertedScale(const RecordedRun& recorded, Index stepIndex, const Call& variant);

}  // namespace blascope::program

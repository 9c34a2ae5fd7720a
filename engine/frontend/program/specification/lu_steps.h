#pragma once

#include "engine/frontend/program/specification/specification.h"

// What the steps of a batched solver compute together. No one call shows it, since getrf overwrites its matrix.
namespace blascope::program {

/// `output` as the inverse of the matrix that the slice factorizes, or as the solution of a system with it.
std::vector<Specification> listSolverFormulas(const RecordedRun& recorded, const Slice& slice, Index output);

/// If a call takes factors that getrf did not compute, or takes them as unpivoted although getrf pivoted.
std::optional<capture::RunFinding> findSolverMistake(const RecordedRun& recorded, const Slice& slice);

}  // namespace blascope::program

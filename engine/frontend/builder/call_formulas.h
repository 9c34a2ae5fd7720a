#pragma once

#include "engine/frontend/builder/case_builder.h"
#include "engine/model/blas/semantics.h"

namespace blascope::frontend {

/// Binds one of a routine's arrays to an operand of the case.
struct ArrayBinding {
  const OperandBuilder* builder = nullptr;
  std::optional<Complex> value;  ///< Of a scalar.
};

/// Candidates for a call's expected formula: the routine's formula, with each matrix transposed or not. If
/// `orderIsGuessed`, the storage order does not count against the call.
std::vector<FormulaCandidate> listFormulaCandidates(const RoutineSemantics& semantics,
                                                    const std::vector<ArrayBinding>& arrayBindings,
                                                    bool orderIsGuessed);

}  // namespace blascope::frontend

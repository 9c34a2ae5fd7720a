#pragma once

#include "engine/analysis/check/check_result.h"
#include "engine/model/blas/arithmetic.h"

namespace blascope {

/// The expected formula as evaluated: literals rounded to the routine's scalar type, and zero terms removed.
std::vector<Assignment> getSpecificationToCompute(const ResolvedCase& resolved);
/// Like getSpecificationToCompute(), for the statements as written.
std::vector<FormulaStatement> getStatementsToCompute(const ResolvedCase& resolved);

/// Adds to `tolerance` the rounding of each intermediate of `target` to its stored type.
void addIntermediateRounding(const ResolvedCase& resolved, int target, Tolerance& tolerance);

/// By operand: the worst-case rounding error on `device`. It is not yet bound to a formula.
std::vector<Tolerance> computeRoundingTolerances(const ResolvedCase& resolved, const AccessAnalysis& trace,
                                                 const DeviceInfo& device);

/// The worst-case rounding error of one sum of `termCount` terms.
Tolerance computeSumTolerance(const Arithmetic& arithmetic, ElementType output, Index termCount);

/// The tolerance `factor` between the double-precision model and the reference of `statement`. It applies to that
/// statement's magnitude alone, since the magnitude of a full sequence grows until any value passes.
double computeModelFactor(const ResolvedCase& resolved, const FormulaStatement& statement);

}  // namespace blascope

#pragma once

#include <span>

#include "engine/analysis/synthesis/lt_arguments.h"

namespace blascope {

/// One output of a formula, as the matrix that a call writes.
struct LtTarget {
  OperandUse output;
  LtPattern pattern;                     ///< Of the output as `output` orients it.
  std::vector<Assignment> otherOutputs;  ///< A call may compute these too.
  bool needsOtherOutputs = true;
  bool usesPointerArrays = false;
};

/// The arguments of the cublasLtMatmul calls that compute `target`. cublasLt may reject them.
ArgumentChoices listMatmulArguments(const ResolvedCase& resolved, const LtArgumentBinder& binder,
                                    const LtTarget& target, const CallSite* userSite, const Call* userCall);

}  // namespace blascope

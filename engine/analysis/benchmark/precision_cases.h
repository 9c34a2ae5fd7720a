#pragma once

#include <string>
#include <vector>

#include "engine/model/case/resolved_case.h"

// The points of a sweep of precisions.
namespace blascope {

/// Every value that a sweep of precisions accepts.
std::vector<std::string> getPrecisionNames();
/// The precisions in which the last call of `resolved` can run at its sizes.
std::vector<std::string> listDefaultPrecisions(const ResolvedCase& resolved);

/// True for gemm in all its forms, and for cublasLtMatmul.
bool isGeneralProduct(const Family& family);

/// `source` has derived code. Returns it with the types, the routine and the mode of `precision`. Throws InputError.
Case applyPrecision(Case source, const std::string& precision);
/// Like applyPrecision(), but only selects TF32 or emulation, if `precision` names either.
Case applyComputeMode(Case source, const std::string& precision);

}  // namespace blascope

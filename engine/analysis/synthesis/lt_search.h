#pragma once

#include "engine/analysis/synthesis/call_search.h"

namespace blascope {

/// Legal calls of a cublasLt family that compute the formula in place of the call at `site`, or alone if `site` is -1.
/// They follow from the formula's structure, and keep each of the user's arguments that has no effect on the result.
std::vector<CallText> findLtCalls(const ResolvedCase& resolved, const Family& family, int site);

}  // namespace blascope

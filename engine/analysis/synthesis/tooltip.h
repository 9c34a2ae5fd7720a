#pragma once

#include "engine/model/case/resolved_case.h"

namespace blascope {

/// Describes how cuBLAS interprets `param`, with the values of `call`.
std::string formatArgumentTooltip(const ResolvedCase& resolved, const Call& call, Param param);

}  // namespace blascope

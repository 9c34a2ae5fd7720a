#pragma once

#include "engine/analysis/diagnose/repair.h"

namespace blascope {

/// The user-facing description of `repair`.
Fix makeFix(const ResolvedCase& resolved, const Repair& repair);

}  // namespace blascope

#pragma once

#include "engine/analysis/diagnose/code_edits.h"

namespace blascope {

/// For code with several incorrect calls: infers each call's formula from its operands and flags, and repairs each call
/// separately.
bool visitPerCallRepairs(const ResolvedCase& resolved, const EditVisitor& visit);

}  // namespace blascope

#pragma once

#include "engine/model/case/resolved_case.h"

namespace blascope {

/// Resolves `source`, deriving the correct code if it has none. Allocates no operand. Throws InputError.
ResolvedCasePtr resolveCase(const Case& source);
/// Like resolveCase(), but if no code can be derived, the result has `referenceOnlyReason` and an empty program.
ResolvedCasePtr resolveCaseOrReference(const Case& source);

}  // namespace blascope

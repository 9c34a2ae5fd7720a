#pragma once

#include "engine/model/case/resolved_case.h"

// A kernel's case at other sizes. They keep each size's remainder or factors, since a kernel may rightly need multiples
// of its tile. Only named sizes that the code uses can change.
namespace blascope {

/// The case at sizes that simulate quickly. Null if its own do, or cannot change.
ResolvedCasePtr reduceSizes(const ResolvedCase& resolved);

/// The case at small, distinct sizes, in ascending and then descending proportion, with padded leading dimensions where
/// the code passes them. With `shrinks`, at sizes below its own, for a launch that covers no more.
std::vector<ResolvedCasePtr> makeDistinctSizeVariants(const ResolvedCase& resolved, bool shrinks);

/// The case with each multiple of 8 made a little smaller. Null if it has none that can change.
ResolvedCasePtr makeRemainderVariant(const ResolvedCase& resolved);

/// "m = 4, n = 5"
std::string formatSizes(const ResolvedCase& resolved);

}  // namespace blascope

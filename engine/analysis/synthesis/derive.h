#pragma once

#include "engine/model/case/resolved_case.h"

namespace blascope {

/// The largest batch for which derived code gets arrays of pointers.
inline constexpr Index maxDerivedPointerCount = Index{1} << 16;

struct DerivedCode {
  std::string code;
  std::vector<Operand> auxiliaryOperands;  ///< Additional scratch matrices and pointer arrays that the code needs.
};

/// Returns correct code for the formula and operand layouts, as a single call if possible. `preferred` is tried first.
std::optional<DerivedCode> deriveCode(const ResolvedCase& resolved, const Family* preferred,
                                      std::string_view handle = "h");

/// Returns the pointer expression of each of the `count` batch entries of `operand`.
std::vector<std::string> makeBatchPointers(const ResolvedCase& resolved, int operand, Index count);

}  // namespace blascope

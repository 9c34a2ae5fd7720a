#pragma once

#include "engine/analysis/diagnose/repair.h"

// An argument that is passed for another parameter often has an incorrect type or memory space too.
namespace blascope {

/// True if `actual` passes for `param` an operand that `expected` passes for another parameter.
bool isMisplacedOperand(const Call& actual, const Call& expected, Param param);

/// Removes the `findings` about types and pointers that only follow from a pointer argument that `repair` replaces.
void removePointerSymptoms(const ResolvedCase& resolved, const Repair& repair, std::vector<Finding>& findings);

}  // namespace blascope

#pragma once

#include "engine/model/case/case.h"

// Changes of a case's operation and types that keep the data which the user entered.
namespace blascope {

/// Null for a custom formula.
const Family* findCaseFamily(const Case& source);

/// Within one family, keeps the code, and each operand's values, element edits and layout, transposed where a shape is.
/// Exchanges the sizes m and n if no other way keeps every value. Throws InputError if a size, shape or ld cannot be
/// evaluated.
void setOperation(Case& source, const Operation& operation);

/// A real `type` keeps the real part of each entered value.
void setElementType(Operand& operand, ElementType type);

}  // namespace blascope

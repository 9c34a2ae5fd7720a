#pragma once

#include "engine/core/matrix_io/named_matrix.h"
#include "engine/model/case/case.h"

namespace blascope {

struct OperandAssignment {
  Case editedCase;
  std::string effect;  ///< For example "m becomes 4.", if sizes were adapted to the matrix.
};

/// True if `actual` is one row or column with as many elements as `expected`.
bool isFlattenedShape(const Shape& actual, const Shape& expected);

/// Returns the case with `parsed` as the operand's values, or as its observed output if `isObserved`. Throws InputError
/// if the shape does not fit.
OperandAssignment assignMatrix(Case source, const std::string& operand, bool isObserved, NamedMatrix parsed,
                               const std::string& file);

}  // namespace blascope

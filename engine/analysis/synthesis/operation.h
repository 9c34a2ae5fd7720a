#pragma once

#include <vector>

#include "engine/model/case/case.h"

namespace blascope {

/// Returns the window's initial case: a correct 2×3 by 3×4 product, stored row-major.
Case makeDefaultCase();

/// Rewrites the formula, sizes and operands for `operation`. Retained sizes and operands keep their values and layouts
/// where those still apply; new operands take `order`. The code is regenerated.
Case applyOperation(const Case& source, const Operation& operation, Order order = Order::row);

/// The options that the operation editor offers for a routine family.
struct OperationChoices {
  std::vector<ElementType> types;
  std::vector<Param> scalars;  ///< The first is Operation::alpha, the second Operation::beta.
  std::vector<Param> flags;
  bool supportsTf32 = false;  ///< Applies to f32 and cf32.
};
OperationChoices getOperationChoices(const Family& family);

struct ArrayParameter;
/// Returns the structure of the full matrix that the routine takes as `array`.
Structure getStructure(const ArrayParameter& array);

/// Accepts "gemm", "sgemm" or "cublasSgemm". Throws InputError.
Operation findOperationByName(std::string_view name);

}  // namespace blascope

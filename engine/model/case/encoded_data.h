#pragma once

#include "engine/math/expression/formula.h"
#include "engine/math/expression/matrix_function.h"
#include "engine/model/case/case.h"

// Pivots are row numbers, and rotm's `param` starts with a flag, so neither can take a random fill.
namespace blascope {

inline bool isEncodedSymbol(const std::vector<Assignment>& assignments, int symbol) {
  return anyNode(assignments, [&](const Formula& node) {
    return isAlgorithm(node) && (node.function->name == "lu_product" || node.function->name.starts_with("rotm_")) &&
           node.args.back().symbol == symbol;
  });
}

/// Pivots that exchange every row with the last one, or a full 2×2 matrix for rotm.
inline std::string makeEncodedFill(const Operand& operand) {
  if (!isInteger(operand.type)) return "i == 0 ? -1 : i + 1";
  return operand.shape.empty() ? "1" : operand.shape[operand.shape.size() == 3 ? 1 : 0];
}

}  // namespace blascope

#pragma once

#include "engine/model/blas/semantics.h"

namespace blascope {

/// The operand or literal bound to one of a routine's pointer arguments.
struct ArgumentBinding {
  std::string operandName = "0";
  std::optional<Complex> value;  ///< Set for a scalar literal.
  bool isTransposed = false;     ///< The routine reads the operand's transpose.
};

/// The routine's formula over the bound operands, with every transpose moved onto a symbol. `bindings`, and
/// the symbols of the result, are indexed as `semantics.arrays`.
std::vector<Assignment> bindCallFormula(const RoutineSemantics& semantics, std::span<const ArgumentBinding> bindings);

/// Formats the result of bindCallFormula() in the syntax of `mean`.
std::string formatCallFormula(const RoutineSemantics& semantics, std::span<const ArgumentBinding> bindings);

}  // namespace blascope

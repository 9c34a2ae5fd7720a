#pragma once

#include <set>

#include "engine/model/case/resolved_case.h"

// Generates an operand's values and the formula as C++ expressions of an element index (b, i, j).
namespace blascope {

/// The names of the preamble functions that the generated expressions call.
using HelperNames = std::set<std::string>;

/// The statements of a function that returns the operand's value before rounding. With `allowsSigns` it
/// returns 1 or -1 while the program's `usesSigns` is set. Throws InputError.
std::string generateValueStatements(const ResolvedCase& resolved, int operand, bool allowsSigns, HelperNames& helpers);

/// An expression of the program's type `Value`. `prelude` gains the tables of sums and solves that it reads.
std::string generateFormulaExpression(const ResolvedCase& resolved, const Formula& formula, HelperNames& helpers,
                                      std::string& prelude);

/// Formats `shape` as, for example, "{1, 4, 3}".
std::string formatShapeLiteral(const Shape& shape);

}  // namespace blascope

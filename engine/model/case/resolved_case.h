#pragma once

#include <memory>

#include "engine/math/expression/formula_sequence.h"
#include "engine/model/case/program.h"

namespace blascope {

/// A validated case with its expressions evaluated. It holds no operand data, so it is cheap at any size.
struct ResolvedCase {
  Case source;  ///< As the user gave it, plus any scratch operands that derived code needs.
  SizeValues sizes;
  std::vector<ResolvedOperand> operands;  ///< In the order of source.operands. A buffer or a symbol is an index here.
  std::vector<std::string> names;
  std::vector<FormulaStatement> statements;  ///< `mean` as written.
  std::vector<Assignment> specification;     ///< The final value of each assigned operand, from initial values only.
  Program program;
  bool isDerived = false;  ///< The code is generated from the operands.
  /// Set if the case has no code and no cuBLAS call computes the formula, so that `program` is empty: says why.
  std::string referenceOnlyReason;

  /// The index of `name` in `operands`, or -1 if there is none.
  int findOperandIndex(std::string_view name) const;
  std::vector<Shape> getShapes() const;
  /// The case with explicit code, including the overrides.
  Case toExplicitCase() const;
};

using ResolvedCasePtr = std::shared_ptr<const ResolvedCase>;

/// Resolves everything but `program`. Throws InputError with the location and the cause.
ResolvedCase resolveData(const Case& source);

}  // namespace blascope

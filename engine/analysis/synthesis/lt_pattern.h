#pragma once

#include <optional>
#include <vector>

#include "engine/model/case/resolved_case.h"

// Formulas in the form that cublasLt computes: a scale, an activation, and a sum of terms.
namespace blascope {

/// An operand as a factor of a term.
struct OperandUse {
  int operand = -1;
  bool isTransposed = false, isConjugated = false;
  bool isDiagonal = false;  ///< A vector that scales the rows or columns of its neighbour.
  int blockScales = -1;     ///< The second operand of blockscale().
  bool areScalesTransposed = false;

  bool operator==(const OperandUse&) const = default;
};

struct LinearTerm {
  Complex coefficient = 1;
  std::vector<int> scalars;  ///< Operands, sorted.
  std::vector<OperandUse> chain;

  bool operator==(const LinearTerm&) const = default;
};

struct LtPattern {
  LinearTerm outerScale;  ///< The factor outside an activation. It has no chain.
  int activation = 0;     ///< One of the epilogue bits for ReLU, GELU and their gradients, or 0.
  OperandUse aux;         ///< What a gradient reads. It has no operand for drelu(), whose mask a call must supply.
  std::vector<LinearTerm> terms;

  bool operator==(const LtPattern&) const = default;
};

/// The pattern of `formula`, or of its transpose. Empty if it has another form.
std::optional<LtPattern> findLtPattern(const ResolvedCase& resolved, const Formula& formula, bool isTransposed);

/// The shape of `use` in its term.
Shape getShape(const ResolvedCase& resolved, const OperandUse& use);

}  // namespace blascope

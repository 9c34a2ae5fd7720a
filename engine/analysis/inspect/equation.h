#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/analysis/inspect/region.h"
#include "engine/model/blas/semantics.h"
#include "engine/model/case/resolved_case.h"

// Formulas as sequences of arrays and operators, for drawing. Nothing here reads an operand's values.
namespace blascope::inspect {

/// One array of an equation.
struct EquationTerm {
  std::string prefix;  ///< The operators and scalars between the previous array and this one: "×", "+ 2 ×".
  int operand = -1;    ///< -1 for a null pointer.
  View view;           ///< One batch entry of the operand's allocation, transposed and conjugated as it is multiplied.
  bool isTransposed = false;  ///< In the expected formula: `view` is the transpose of the stored view.

  // Only for a call.
  const ArrayParameter* parameter = nullptr;
  bool isAsExpected = true;  ///< `view` denotes the same elements as a term of the expected formula.
};

/// The right-hand side of an assignment from left to right, with every transpose moved onto an array.
struct Equation {
  std::vector<EquationTerm> terms;
  std::string suffix;  ///< The text after the last array.
};

/// The expected formula of the operand `output`, for one batch entry. If it has more than `maxTermCount` terms, its
/// distinct operands are listed instead.
Equation makeExpectedEquation(const ResolvedCase& resolved, int output, Index batchIndex, Index maxTermCount = 6);

/// What one call computes, over the views that its arguments denote.
struct CallEquation : Equation {
  EquationTerm target;
  /// The call computes the transpose of this equation, as it must for row-major data. Both forms are equally true, and
  /// this one is the closer to the expected formula.
  bool isTransposed = false;
};

/// The step that computes `output` on its own. Null if there are launches, or if another call writes `output` or one of
/// this step's inputs.
const Step* findComputingStep(const ResolvedCase& resolved, int output);

/// `call` is that of findComputingStep(), possibly with other sizes, strides or flags. A view of a batch entry that the
/// call omits is empty.
CallEquation makeCallEquation(const ResolvedCase& resolved, const Call& call, int output, Index batchIndex);

/// "A", "Aᵀ", "Aᴴ", "conj(A)"
std::string formatTermName(const ResolvedCase& resolved, const EquationTerm& term);
/// "Cᵀ = BᵀAᵀ"
std::string formatTransposedFormula(const ResolvedCase& resolved, int output);

/// The elements of `term` that `regions` cover. A region with another layout is sampled, at up to 1,024 elements.
std::vector<Rect> mapRegions(std::span<const Region> regions, const EquationTerm& term);

}  // namespace blascope::inspect

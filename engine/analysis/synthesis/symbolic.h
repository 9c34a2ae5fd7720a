#pragma once

#include "engine/analysis/synthesis/normal_form.h"
#include "engine/model/access/access_analysis.h"

namespace blascope {

/// Evaluates calls on complete operands symbolically, without data.
class SymbolicState {
 public:
  /// With `foldZeroScalars`, a scalar operand of the formula whose value is 0 is treated as the literal 0, as in BLAS.
  explicit SymbolicState(const ResolvedCase& resolved, bool foldZeroScalars = false);

  /// Returns false if an argument is not exactly an operand or its transpose; the state is then invalid. With
  /// `unknownScalars`, each scalar argument becomes a factor named by formatUnknownName().
  bool apply(const Effect& effect, bool unknownScalars = false);
  bool apply(const Call& call, bool unknownScalars = false);

  const Sum& getValue(int operand) const { return values_[operand]; }
  /// Returns the value of `operand` after the expected formula is applied.
  const Sum& getExpectedValue(int operand) const { return (*expectedValues_)[operand]; }
  bool matchesFormula() const;

  static std::string formatUnknownName(Param scalar);

 private:
  const ResolvedCase* resolved_;
  std::vector<Sum> values_;
  std::shared_ptr<const std::vector<Sum>> expectedValues_;  ///< Null if the formula has too many terms to expand.
  ElementType scalarType_ = ElementType::cf64;
};

/// True if the code computes the expected formula for all values. False is inconclusive.
bool provesFormula(const ResolvedCase& resolved, const AccessAnalysis& analysis);

/// Returns a formula such as "C = B·A". Empty if no formula describes the code, or if it computes the expected formula.
std::string formatComputedFormula(const ResolvedCase& resolved, const AccessAnalysis& analysis);

}  // namespace blascope

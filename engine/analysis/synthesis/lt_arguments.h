#pragma once

#include <map>

#include "engine/analysis/synthesis/lt_pattern.h"
#include "engine/analysis/synthesis/operand_binding.h"
#include "engine/model/blas/lt_attributes.h"

namespace blascope {

/// The text of some of a call's arguments.
using ArgumentTexts = std::map<Param, std::string>;
/// Alternatives, of which a call takes one. None means that no call is possible.
using ArgumentChoices = std::vector<ArgumentTexts>;

/// Each choice of `first` with each of `second`.
ArgumentChoices combineChoices(const ArgumentChoices& first, const ArgumentChoices& second);

/// Lists the ways to pass a case's operands to cublasLt.
class LtArgumentBinder {
 public:
  /// `userCall` is the call to replace, or null.
  LtArgumentBinder(const ResolvedCase& resolved, const Call* userCall);

  /// `operation` is the flag that may transpose the matrix, or `none`. `output` gives the batch count.
  ArgumentChoices bindMatrix(const LtLayout& layout, Param operation, const OperandUse& use, int output,
                             bool usesPointerArrays) const;
  /// For a pointer that has no layout: `use` must be column-major, or a contiguous vector. The other parameters may
  /// be `none`.
  ArgumentChoices bindArray(Param pointer, Param ld, Param batchStride, const OperandUse& use) const;
  /// Sets `scale` to null or to a factor of `term`, and gives what remains of `term` for each choice.
  std::vector<std::pair<ArgumentTexts, LinearTerm>> bindScale(Param scale, const LinearTerm& term) const;
  /// alpha, beta and the pointer mode. Each term holds only its factors, and at most one diagonal.
  ArgumentChoices bindScalars(const LinearTerm& alpha, const LinearTerm& beta, ElementType type) const;

 private:
  std::optional<std::string> formatScalar(Param param, const LinearTerm& term, ElementType type,
                                          MemorySpace memory) const;
  std::optional<Complex> getConstant(int operand) const;

  const ResolvedCase& resolved_;
  const Call* userCall_;
  std::vector<OperandBinding> bindings_;
};

/// "CUDA_R_32F"
std::string formatDataType(ElementType type);
std::string formatEnumerator(Param param, int value);

}  // namespace blascope

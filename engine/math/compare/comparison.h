#pragma once

#include "engine/core/matrix/byte_set.h"
#include "engine/core/matrix/number.h"
#include "engine/math/compare/element_status.h"
#include "engine/math/compare/excess_error.h"

namespace blascope {

/// An array's actual values, compared with its expected values.
struct Comparison {
  int operand = -1;        ///< The caller's index of the array.
  bool isAssigned = true;  ///< False for an operand that the code modified but should not have.
  Matrix reference;
  Matrix result;  ///< `bytes` is null if there is no result.
  ElementStatusPyramid statuses;
  ValueRange range;  ///< Of the reference.
  Index elementCount = 0, mismatchCount = 0;
  Index unwrittenCount = 0, notCopiedCount = 0, nonFiniteCount = 0;  ///< Subsets of `mismatchCount`.
  Index modelMismatchCount = 0;  ///< Mismatches where the CPU model of the code also differs from the reference.
  std::vector<Index> mismatchBatchIndices;
  ElementIndex worstElement;
  double maxDifference = 0;  ///< Over all finite elements, matching or not.
  double relativeError = 0;  ///< ‖result - reference‖ / ‖reference‖
  std::optional<ExcessError> excessError;
  Tolerance tolerance;   ///< The one that compareArrays() finally applied.
  bool isMatch = false;  ///< False if there is a mismatch, or the error as a whole is too large.

  bool exceedsRelativeErrorLimit() const { return relativeError > maxRelativeError; }
  /// True if a report shows no number for `element`: it is unstored, uninitialized or not copied.
  bool hasNoValue(const ElementIndex& element) const;

  std::shared_ptr<const ByteSet> initializedBytes;  ///< The initialized bytes of `result`; null if all are.
};

struct CompareRules {
  Tolerance rounding;
  /// The CPU model's output. If set, an element that differs from the reference by more than `modelTolerance` here is a
  /// mismatch, regardless of the result.
  std::optional<Matrix> model;
  Tolerance modelTolerance;
  const ByteSet* written = nullptr;  ///< Null if the code writes every element.
  bool skipsUnwritten = false;       ///< For compareElements(): elements outside `written` count as unstored.
  Index copiedBytes = Band::unbounded;
  ElementStatus nanStatus = element_status::nan;  ///< For a mismatched NaN. It names the cause, if that is known.
  /// False if `rounding` may rightly allow more than `maxRelativeError`, as for numbers printed with few digits.
  bool limitsRelativeError = true;
};

/// Whether a sum gives infinity or NaN depends on its order, so only opposite infinities mismatch.
template <class T>
bool areEqualNonFinite(T a, T b) {
  return !isFinite(a) && !isFinite(b) && (std::is_same_v<T, Complex> || a != -b);
}

/// Applies the bound of each element alone; pass or fail takes compareArrays(). Fills in the statuses and counts of
/// `comparison`, whose reference, result, range and `initializedBytes` are set.
void compareElements(Comparison& comparison, const CompareRules& rules, const TaskContext& task);

}  // namespace blascope

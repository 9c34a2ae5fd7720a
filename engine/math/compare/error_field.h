#pragma once

#include "engine/math/compare/comparison.h"
#include "engine/math/compare/complex_part.h"

namespace blascope {

/// What |result - reference| is divided by: 1, |reference|, the spacing of the result's type at the reference, or the
/// element's tolerance.
enum class ErrorMetric { absolute, relative, ulp, overTolerance };

/// The error of every element of a comparison, matching or not, and the distribution of those errors.
class ErrorField {
 public:
  /// `comparison` must have a result. `part` is ignored for real types. `overTolerance` evaluates the tolerance's
  /// magnitude formula, which costs as much as the reference did.
  ErrorField(Comparison comparison, ErrorMetric metric, ComplexPart part, const TaskContext& task);

  ErrorMetric getMetric() const { return metric_; }
  ComplexPart getPart() const { return part_; }
  /// The comparison, except that its statuses encode this field's errors: see decodeError(). An exact element has
  /// `match`, a division by zero has `infinite`, and an element without a finite value keeps its status.
  const Comparison& getEncodedComparison() const { return comparison_; }
  /// Rounds down by less than 1%. `status` must be below `element_status::infinite`.
  double decodeError(ElementStatus status) const;
  /// Takes constant time. Exact, except that `overTolerance` is rounded like decodeError().
  double getError(const ElementIndex& element) const;

  /// The smallest positive error and the largest finite error. Both are 0 if every element is exact.
  double getMinPositiveError() const { return minPositiveError_; }
  double getMaxError() const { return maxError_; }
  double getMedianError() const;
  /// The first element, in tile order, that has getMaxError().
  const ElementIndex& getMaxElement() const { return maxElement_; }

  /// The number of elements with a finite error below `error`, to the resolution of decodeError().
  Index countBelow(double error) const;
  Index getFiniteCount() const { return cumulativeCounts_.back(); }
  Index getExactCount() const { return cumulativeCounts_[element_status::match]; }
  Index getNonFiniteCount() const { return comparison_.elementCount - getFiniteCount(); }

 private:
  void countStatuses(std::span<const ElementStatus> statuses, const TaskContext& task);

  Comparison comparison_;
  ErrorMetric metric_;
  ComplexPart part_;
  double unit_ = 1;  ///< A power of two that brings the errors into the range of a float.
  double minPositiveError_ = 0, maxError_ = 0;
  ElementIndex maxElement_;
  std::vector<Index> cumulativeCounts_;  ///< Indexed by status: the stored elements with at most that status.
};

/// A linear or logarithmic map from the errors between `low` and `high` to [0, 1].
struct ErrorScale {
  double low = 0, high = 0;  ///< Both positive if `isLogarithmic`.
  bool isLogarithmic = false;

  /// Clamped to [0, 1].
  double toFraction(double error) const;
  double toError(double fraction) const;
  bool operator==(const ErrorScale&) const = default;
};

/// The scale that spans every positive, finite error of `field`.
ErrorScale makeFullScale(const ErrorField& field, bool isLogarithmic);
/// The element counts of `binCount` equal intervals of the full `scale`. A logarithmic one omits exact elements.
std::vector<Index> computeHistogram(const ErrorField& field, const ErrorScale& scale, int binCount);

/// "absolute error", "relative error of the real part"
std::string formatErrorName(ErrorMetric metric, ComplexPart part);

}  // namespace blascope

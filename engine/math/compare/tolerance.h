#pragma once

#include <limits>

#include "engine/math/reference/magnitude.h"

namespace blascope {

/// An output whose error exceeds this fraction of its norm is inaccurate, regardless of its error bound.
inline constexpr double maxRelativeError = 0.1;

/// An element may differ from its reference r by floor + relative·|r| + factor·magnitude.
struct Tolerance {
  std::shared_ptr<const Magnitude> magnitude;  ///< Null if no formula is known. Then |r| takes its place.
  double factor = 0, relative = 0, floor = 0;
  /// Long low-precision sums make the bound above vacuous, so the error must also be within `cap` or |r| / 4.
  double cap = std::numeric_limits<double>::infinity();
  double capFraction = 0.5;  ///< `cap` as a fraction of the reference's root mean square.
  /// The systematic error that rounding may add to all elements, as a fraction of their values (`bias`) and of their
  /// magnitudes (`termBias`). A `bias` of 0 disables findExcessError().
  double bias = 0, termBias = 0;
  /// The inputs may cancel or be nearly singular, so an error is never measured against the result's size alone.
  bool allowsIllConditioning = false;

  /// Sets the fields that depend on the data. `reference` is the value of `formula`, and `range` is its range.
  void bindFormula(const Formula& formula, const std::vector<Matrix>& inputs, const Matrix& reference,
                   const ValueRange& range, const TaskContext& task);

  double getMagnitude(const ElementIndex& element, Complex reference, const TaskContext& task) const {
    return magnitude ? magnitude->evaluateElement(element, task) : std::abs(reference);
  }
  /// The largest error of an element with that reference and magnitude.
  double computeLimit(Complex reference, double elementMagnitude) const {
    const double bound = relative * std::abs(reference) + (factor > 0 ? factor * elementMagnitude : 0);
    return floor + std::min(bound, std::max(cap, std::abs(reference) / 4));
  }
};

}  // namespace blascope

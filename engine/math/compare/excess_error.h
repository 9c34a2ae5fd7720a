#pragma once

#include "engine/math/compare/tolerance.h"

namespace blascope {

/// An output's aggregate error that rounding does not explain, regardless of per-element tolerances.
struct ExcessError {
  double limit = 0;  ///< The absolute error that rounding explains.
  /// At most one is set: the result is close to `scale` times the reference, or to the reference plus `offset`.
  std::optional<Complex> scale, offset;
};

struct ErrorSample {
  ElementIndex element;
  Complex expected, error;  ///< Both finite.
};

/// Tests an output's aggregate error. Worst-case bounds apply per element, but rounding neither reaches them in every
/// element nor applies a common factor or offset. Empty if rounding explains the error.
std::optional<ExcessError> findExcessError(std::vector<ErrorSample> samples, const Tolerance& tolerance,
                                           const TaskContext& task);

}  // namespace blascope

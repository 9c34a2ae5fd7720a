#pragma once

#include <string_view>

#include "engine/model/blas/call.h"

namespace blascope {

/// The rounding that a call may apply while computing its result.
struct Arithmetic {
  enum class InputFormat { asStored, tf32, f16, bf16 };
  InputFormat inputFormat = InputFormat::asStored;  ///< The format that the factors of a product are first rounded to.
  ElementType accumulatorType = ElementType::f32;   ///< The type of a running sum.
  bool truncates = false;                           ///< Tensor cores truncate sums instead of rounding them.
  bool splitSums = false;  ///< A long sum may be split into partial sums that are added in the output's type.
  std::string_view reducedPrecision;  ///< "TF32", "f16": set when it is less precise than float.
  /// FP8 tensor cores keep about 14 bits of a sum. This many products are summed so before they are added to a float.
  Index float8SumLength = 0;

  double roundInput(double value) const;
  double getInputRoundoff() const;
};

Arithmetic getArithmetic(const Call& call);

}  // namespace blascope

#pragma once

#include <bit>
#include <cstdint>

#include "engine/core/tensor/tensor_type.h"

namespace blascope {

/// Rounding that the stored types do not show, such as that of printing.
struct ExtraRounding {
  double absolute = 0, relative = 0;
  double minNoise = 0;  ///< A lower limit for RoundingModel::noise.
};

/// The largest power of two that is not above `magnitude`, or 0 for a subnormal.
template <class Real>
Real floorToPowerOfTwo(Real magnitude) {
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  return std::bit_cast<Real>(std::bit_cast<Bits>(magnitude) &
                             std::bit_cast<Bits>(std::numeric_limits<Real>::infinity()));
}

/// An element may differ by the rounding of its storage, plus the noise of the arithmetic that computed it.
struct RoundingModel {
  /// Storage: spacing·2^⌊log2 |e|⌋ + relative·|e| + absolute.
  double spacing = 0, relative = 0, absolute = 0;
  double expectedAbsolute = 0;  ///< The part of `absolute` that comes from storing the expected value.
  /// Noise: noise·max(|e|, the scale of its row and column) + noiseFloor.
  double noise = 0, noiseFloor = 0;
  /// If false, each element is judged alone, and the scale of its row and column is 0.
  bool isStatistical = true;

  double computeStorageError(double magnitude) const {
    return spacing * floorToPowerOfTwo(magnitude) + relative * magnitude + absolute;
  }
  /// Noise that stays within its limit in every element must also stay well below it on average. An excess is an
  /// element's error beyond that of storage, as a fraction of the limit of its noise.
  bool allowsMeanExcess(double squaredExcessSum, Index elementCount) const {
    constexpr double maxRootMeanSquare = 0.2, smallSampleAllowance = 3;
    return !isStatistical ||
           squaredExcessSum <=
               maxRootMeanSquare * maxRootMeanSquare * static_cast<double>(elementCount) + smallSampleAllowance;
  }
};

/// The limit of the noise of arithmetic in `type`, relative to the scale of the values. Sums are assumed to accumulate
/// in f32 or f64; a narrower type only rounds operands and intermediate values.
double getArithmeticNoise(TensorType type);

/// For results stored as the real types `actualType` and `expectedType`. `typicalScale` is ValueScales::typical.
RoundingModel makeRoundingModel(TensorType actualType, TensorType expectedType, double typicalScale,
                                const ExtraRounding& extra);

}  // namespace blascope

#include "engine/analysis/diff/rounding_model.h"

#include <algorithm>

namespace blascope {
namespace {

/// The error of storing a value near zero as `type`.
double getUnderflowError(TensorType type) {
  const TensorTypeTraits& traits = getTraits(type);
  if (getElementSize(type) == 1) return traits.minNormal * traits.roundoff;
  if (type == TensorType::f16) return 4 * traits.minNormal * traits.roundoff;  // Intermediate values round too.
  return traits.minNormal;                                                     // GPUs often flush subnormals to zero.
}

}  // namespace

double getArithmeticNoise(TensorType type) {
  if (isInteger(type)) return 0;
  const double roundoff = getTraits(type).roundoff;
  if (type == TensorType::f64) return 0x1p16 * roundoff;
  if (type == TensorType::f32) return 0x1p10 * roundoff;
  return 8 * std::min(roundoff, getTraits(TensorType::bf16).roundoff);  // Nothing computes in 8 bits.
}

RoundingModel makeRoundingModel(TensorType actualType, TensorType expectedType, double typicalScale,
                                const ExtraRounding& extra) {
  if (isInteger(actualType) && isInteger(expectedType)) return {.noiseFloor = 0.5, .isStatistical = false};
  const bool roundsToInteger = isInteger(actualType) && actualType != TensorType::boolean;
  const double noise = std::max({getArithmeticNoise(actualType), getArithmeticNoise(expectedType), extra.minNoise});
  const double accumulatorNoise = std::min(noise, getArithmeticNoise(TensorType::f32));
  return {.spacing = getTraits(actualType).roundoff + getTraits(expectedType).roundoff,
          .relative = extra.relative,
          .absolute = extra.absolute + getUnderflowError(actualType) + getUnderflowError(expectedType) +
                      (roundsToInteger ? 0.5 : 0),
          .expectedAbsolute = getUnderflowError(expectedType),
          .noise = noise,
          // A whole row may cancel.
          .noiseFloor = std::max(accumulatorNoise / 2 * typicalScale, std::numeric_limits<double>::min())};
}

}  // namespace blascope

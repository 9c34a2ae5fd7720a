#include <algorithm>
#include <cmath>

#include "engine/device/simulator/semantics/operation.h"

namespace blascope::simulator {
namespace {

double roundToInteger(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::towardZero: return std::trunc(value);
    case Rounding::down: return std::floor(value);
    case Rounding::up: return std::ceil(value);
    default: return std::nearbyint(value);
  }
}

Operation makeIntegerToInteger(const ScalarType& to, const ScalarType& from) {
  return makeVectorOperation([extendResult = IntegerExtension(to), extend = IntegerExtension(from)](Word a) {
    return extendResult(extend(a));
  });
}

Operation makeIntegerToFloat(Modifiers& modifiers, const ScalarType& to, const ScalarType& from) {
  const auto rounding = modifiers.takeRounding();
  requireSupported(rounding && !to.isPair);
  return makeOperation([=, extend = IntegerExtension(from), format = *to.format](Word a) {
    const Word value = extend(a);
    const bool isNegative = from.isSigned && value >> 63 != 0;
    return format.encodeScaled(isNegative, isNegative ? 0 - value : value, 0, *rounding);
  });
}

Operation makeFloatToInteger(Modifiers& modifiers, const ScalarType& to, const FloatFormat& from) {
  const auto rounding = modifiers.takeRounding("i");
  requireSupported(rounding.has_value());
  modifiers.take("sat");  // It always saturates.
  const IntegerExtension extend(to);
  const Word maximum = extend.mask ^ extend.signBit, minimum = extend(extend.signBit);
  const Word nanResult = from == f64Format || to.bitCount == 64 ? extend(Word{1} << (to.bitCount - 1)) : 0;
  const double limit = std::ldexp(1, to.bitCount - (to.isSigned ? 1 : 0));
  return makeOperation([=, flushes = modifiers.take("ftz")](Word a) -> Word {
    const double value = roundToInteger(from.decode(flushes ? from.flushSubnormal(a) : a), *rounding);
    if (std::isnan(value)) return nanResult;
    if (value >= limit) return maximum;
    if (value <= (to.isSigned ? -limit : 0)) return minimum;
    return to.isSigned ? static_cast<Word>(static_cast<std::int64_t>(value)) : static_cast<Word>(value);
  });
}

Operation makeFloatToFloat(Modifiers& modifiers, const ScalarType& to, const FloatFormat& from) {
  const auto convert = [from, format = *to.format, integerRounding = modifiers.takeRounding("i"),
                        rounding = modifiers.takeRounding().value_or(Rounding::nearestEven),
                        saturates = modifiers.take("sat")](Word a) {
    double value = from.decode(a);
    if (integerRounding) value = roundToInteger(value, *integerRounding);
    if (saturates) value = value > 0 ? std::min(value, 1.0) : 0;
    return format.encode(value, rounding);
  };
  if (!to.isPair) return makeOperation(convert);
  return makeOperation([=](Word high, Word low) { return convert(high) << 16 | convert(low); });
}

}  // namespace

Operation makeConversion(Modifiers& modifiers, const ScalarType& to, const ScalarType& from) {
  requireSupported(!from.isPair);
  if (!from.format) return to.format ? makeIntegerToFloat(modifiers, to, from) : makeIntegerToInteger(to, from);
  return to.format ? makeFloatToFloat(modifiers, to, *from.format) : makeFloatToInteger(modifiers, to, *from.format);
}

}  // namespace blascope::simulator

#pragma once

#include "engine/core/matrix/number.h"

namespace blascope {

/// The real quantity by which a complex element is displayed and compared.
enum class ComplexPart { modulus, real, imaginary, phase };

/// The phase is in radians, from -π to π. Every part of a non-finite `value` is non-finite.
inline double getComplexPart(Complex value, ComplexPart part) {
  if (part == ComplexPart::modulus || !isFinite(value)) return computeAbs(value);
  return part == ComplexPart::real ? value.real() : part == ComplexPart::imaginary ? value.imag() : std::arg(value);
}

}  // namespace blascope

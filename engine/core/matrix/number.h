#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "engine/core/matrix/element_type.h"

namespace blascope {

Complex loadElement(ElementType type, const std::byte* address);
/// Stores `value` at `address`. A real `type` discards the imaginary part.
void storeElement(ElementType type, Complex value, std::byte* address);
/// The result of storing `value` as `type`.
Complex roundToType(ElementType type, Complex value);

inline bool isNan(Complex value) { return std::isnan(value.real()) || std::isnan(value.imag()); }
inline bool isFinite(Complex value) { return std::isfinite(value.real()) && std::isfinite(value.imag()); }

/// std::abs, without the cost of hypot for values that need none.
inline double computeAbs(double value) { return std::abs(value); }
inline double computeAbs(Complex value) {
  const double square = value.real() * value.real() + value.imag() * value.imag();
  return (square > 1e-290 && square < 1e290) || value == 0.0 ? std::sqrt(square) : std::abs(value);
}

/// Parses "2", "-1.5e3", "nan", "inf", "4i", "1-2i" or "1 + 2j", independent of the locale.
std::optional<Complex> parseNumber(std::string_view text);
/// The shortest text that parseNumber reads back as the same value of `type`.
std::string formatNumber(Complex value, ElementType type = ElementType::cf64);
/// Formats `value` to at most `digits` significant digits, for display.
std::string formatRounded(Complex value, int digits);

}  // namespace blascope

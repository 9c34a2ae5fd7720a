#pragma once

#include <limits>
#include <optional>

#include "engine/core/base/error.h"
#include "engine/core/matrix_io/named_matrix.h"
#include "engine/core/matrix_io/text/lines.h"

namespace blascope {

/// The highest printed precision among several numbers. Languages drop trailing zeros, so a single number is a poor
/// estimate.
struct PrintStyle {
  static constexpr int noExponent = std::numeric_limits<int>::max();

  int lastDigitExponent = noExponent;  ///< The power of ten of the last digit.
  int digitCount = 0;                  ///< Significant digits.
  bool hasTrailingPoint = false;       ///< As in "3.".
  bool isComplex = false;

  void merge(const PrintStyle& other) {
    lastDigitExponent = std::min(lastDigitExponent, other.lastDigitExponent);
    digitCount = std::max(digitCount, other.digitCount);
    hasTrailingPoint |= other.hasTrailingPoint;
    isComplex |= other.isComplex;
  }
  PrintedPrecision getPrecision() const;
};

struct PrintedNumber {
  Complex value;
  PrintStyle style;
  std::size_t length = 0;  ///< The length of the number's text.
};

/// Parses the number that starts `text`, as C, Fortran, Python, MATLAB or Julia write it: "1.5f", "1D-3", "0x1p4",
/// "-Inf", "1. +2.j", "1.0 - 2.0im", "(1,2)". Empty unless a separator or the end of `text` follows it.
std::optional<PrintedNumber> parseLeadingNumber(std::string_view text);
/// Like parseLeadingNumber(), but the number must be all of `text`.
std::optional<PrintedNumber> parseEntireNumber(std::string_view text);
/// Like parseEntireNumber(), but returns NaN for the NA of R and Octave, which is a NaN there too.
std::optional<PrintedNumber> parseNumberOrNa(std::string_view text);
/// Parses `text` if it consists only of decimal digits.
std::optional<Index> parseUnsignedInteger(std::string_view text);

/// True if `text` starts with "...", "…" or "⋮", which mark elided values in a printout.
bool startsWithEllipsis(std::string_view text);
InputError makeElisionError(Index line);
/// Returns an error that explains why `text`, at `location` ("line 3"), is not a number.
InputError makeNotANumberError(std::string_view location, std::string_view text);

}  // namespace blascope

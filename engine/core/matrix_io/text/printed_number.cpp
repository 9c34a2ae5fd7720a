#include "engine/core/matrix_io/text/printed_number.h"

#include <charconv>
#include <cmath>

namespace blascope {
namespace {

bool consumePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view consumeDigits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && isDigit(text[count])) ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

/// Besides "e", Fortran uses the exponent marker "d", and Julia uses "f" for a Float32.
std::optional<int> consumeExponent(std::string_view& text) {
  if (text.size() < 2 || !isOneOf(text[0], "eEdDf")) return std::nullopt;
  std::string_view rest = text.substr(isOneOf(text[1], "+-") ? 2 : 1);
  const std::optional<Index> magnitude = parseUnsignedInteger(consumeDigits(rest));
  if (!magnitude || *magnitude > 9999) return std::nullopt;
  const auto exponent = static_cast<int>(text[1] == '-' ? -*magnitude : *magnitude);
  text = rest;
  return exponent;
}

bool parseEntireDouble(std::string_view text, double& value) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end();
}

bool consumeDecimal(std::string_view& text, double& value, PrintStyle& style) {
  constexpr std::size_t maxDigitCount = 2000;
  const char* const start = text.data();
  const std::string_view integerPart = stripLeading(consumeDigits(text), "0");
  const bool hasPoint = consumePrefix(text, ".");
  const std::string_view fraction = consumeDigits(text);
  const std::string_view mantissa(start, text.data());
  if (mantissa.size() > maxDigitCount) return false;
  const std::optional<int> exponent = consumeExponent(text);
  style.merge(
      {exponent.value_or(0) - static_cast<int>(fraction.size()),
       static_cast<int>(integerPart.size() + (integerPart.empty() ? stripLeading(fraction, "0") : fraction).size()),
       hasPoint && fraction.empty() && !exponent});
  if (exponent && !isOneOf(start[mantissa.size()], "eE"))
    return parseEntireDouble(fmt::format("{}e{}", mantissa, *exponent), value);
  return parseEntireDouble({start, text.data()}, value);
}

bool consumeUnsigned(std::string_view& text, double& value, PrintStyle& style) {
  if (text.empty()) return false;
  const bool isHexadecimal = text.size() > 2 && text[0] == '0' && isOneOf(text[1], "xX") && isDigit(text[2]);
  if (!isHexadecimal && (isDigit(text[0]) || text[0] == '.')) return consumeDecimal(text, value, style);
  if (consumePrefix(text, "⋅")) {  // Julia's symbol for a zero that is not stored.
    value = 0;
    return true;
  }
  if (!consumePrefix(text, "np.")) consumePrefix(text, "numpy.");
  if (!isHexadecimal && (text.empty() || !isOneOf(text[0], "iInN"))) return false;
  const auto [end, error] = std::from_chars(text.begin() + (isHexadecimal ? 2 : 0), text.end(), value,
                                            isHexadecimal ? std::chars_format::hex : std::chars_format::general);
  // Without an exponent, hexadecimal text is ambiguous: it may be a float's bit pattern or a value.
  if (error != std::errc() || (isHexadecimal && std::string_view(text.begin(), end).find_first_of("pP") > 400))
    return false;
  text = {end, text.end()};
  if (!isHexadecimal && !consumePrefix(text, "32")) consumePrefix(text, "16");  // Julia's NaN32 and Inf16.
  return true;
}

bool consumeReal(std::string_view& text, double& value, PrintStyle& style) {
  const bool isNegative = consumePrefix(text, "-");
  if (!isNegative) consumePrefix(text, "+");
  if (!consumeUnsigned(text, value, style)) return false;
  if (isNegative) value = -value;
  if (!text.empty() && isOneOf(text[0], "fFL")) text.remove_prefix(1);
  return true;
}

bool consumeImaginaryUnit(std::string_view& text) {
  return consumePrefix(text, "im") || consumePrefix(text, "i") || consumePrefix(text, "j") ||
         consumePrefix(text, "*im");
}

bool consumeComplex(std::string_view& text, PrintedNumber& number) {
  double real = 0;
  if (!consumeReal(text, real, number.style)) return false;
  number.value = real;
  if (text.empty()) return true;
  if (consumeImaginaryUnit(text)) {
    number.value = {0, real};
    return number.style.isComplex = true;
  }
  std::string_view rest = stripLeading(text, " ");
  if (rest.empty() || !isOneOf(rest[0], "+-")) return true;
  const double sign = rest[0] == '-' ? -1 : 1;
  rest = stripLeading(rest.substr(1), " ");
  double imag = 0;
  if (PrintStyle style; consumeReal(rest, imag, style) && consumeImaginaryUnit(rest)) {
    number.value = {real, sign * imag};
    number.style.merge(style);
    number.style.isComplex = true;
    text = rest;
  }
  return true;
}

/// Python's "(1+2j)", or the "(1,2)" of C++ and Fortran. "(5)" is rejected: in accounting notation it is -5.
bool consumeParenthesized(std::string_view& text, PrintedNumber& number) {
  text = stripLeading(text, " ");
  if (!consumeComplex(text, number)) return false;
  text = stripLeading(text, " ");
  if (!number.style.isComplex) {
    double imag = 0;
    if (!consumePrefix(text, ",")) return false;
    text = stripLeading(text, " ");
    if (!consumeReal(text, imag, number.style)) return false;
    number.value.imag(imag);
    number.style.isComplex = true;
    text = stripLeading(text, " ");
  }
  return consumePrefix(text, ")");
}

}  // namespace

PrintedPrecision PrintStyle::getPrecision() const {
  if (lastDigitExponent == noExponent) return {};
  // NumPy and PyTorch print "3." if all eight decimal places are zero.
  if (lastDigitExponent == 0 && hasTrailingPoint) return {.absolute = 0.5e-8};
  return {0.5 * std::pow(10.0, lastDigitExponent), digitCount};
}

std::optional<PrintedNumber> parseLeadingNumber(std::string_view text) {
  PrintedNumber number;
  std::string_view rest = text;
  if (!(consumePrefix(rest, "(") ? consumeParenthesized(rest, number) : consumeComplex(rest, number)))
    return std::nullopt;
  if (!rest.empty() && !isOneOf(rest[0], " ,\t\n;|\"]})")) return std::nullopt;
  number.length = text.size() - rest.size();
  return number;
}

std::optional<PrintedNumber> parseEntireNumber(std::string_view text) {
  const auto number = parseLeadingNumber(text);
  return number && number->length == text.size() ? number : std::nullopt;
}

std::optional<PrintedNumber> parseNumberOrNa(std::string_view text) {
  return parseEntireNumber(text == "NA" ? "nan" : (text == "(NA,NA)" ? "(nan,nan)" : text));
}

std::optional<Index> parseUnsignedInteger(std::string_view text) {
  Index count = 0;
  if (text.empty() || !isDigit(text[0])) return std::nullopt;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return count;
}

bool startsWithEllipsis(std::string_view text) {
  return text.starts_with("..") || text.starts_with("…") || text.starts_with("⋮") || text.starts_with("⋱") ||
         text.starts_with("⋯");
}

InputError makeElisionError(Index line) {
  return InputError("line {}: the printout is elided, with dots in place of values: print or save all of it", line);
}

InputError makeNotANumberError(std::string_view location, std::string_view text) {
  if (text.empty()) return InputError("{}: the field is empty: write 0 or nan in it", location);
  double value = 0;
  if (std::from_chars(text.begin(), text.end(), value).ec == std::errc::result_out_of_range)
    return InputError("{}: {} is out of the range of a double", location, quoteExcerpt(text));
  return InputError("{}: {} is not a number", location, quoteExcerpt(text));
}

}  // namespace blascope

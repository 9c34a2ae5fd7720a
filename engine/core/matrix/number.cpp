#include "engine/core/matrix/number.h"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cstring>

#include "engine/core/base/text.h"
#include "engine/core/matrix/codec.h"

namespace blascope {
namespace {

struct NumberPart {
  double value;
  bool imaginary;
};

/// Consumes a signed number with an optional i or j from the front of `text`.
std::optional<NumberPart> consumePart(std::string_view& text) {
  const double sign = text.starts_with('-') ? -1 : 1;
  if (text.starts_with('-') || text.starts_with('+')) text = trimWhitespace(text.substr(1));
  if (text.empty() || text.starts_with('-')) return std::nullopt;
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(end - text.data());
  const bool imaginary = text.starts_with('i') || text.starts_with('j');
  text = trimWhitespace(text.substr(imaginary ? 1 : 0));
  return NumberPart{sign * value, imaginary};
}

template <class PartFormatter>
std::string formatComplex(Complex value, PartFormatter formatPart) {
  const auto formatComponent = [&](double part) { return std::isnan(part) ? std::string("nan") : formatPart(part); };
  if (value.imag() == 0) return formatComponent(value.real());
  if (value.real() == 0) return formatComponent(value.imag()) + "i";
  return formatComponent(value.real()) + (value.imag() < 0 ? "" : "+") + formatComponent(value.imag()) + "i";
}

}  // namespace

Complex loadElement(ElementType type, const std::byte* address) {
  return codec::visit(type, [&]<class Codec>(Codec) {
    typename Codec::Bits bits;
    std::memcpy(&bits, address, sizeof bits);
    return Complex(Codec::decode(bits));
  });
}

void storeElement(ElementType type, Complex value, std::byte* address) {
  codec::visit(type, [&]<class Codec>(Codec) {
    typename Codec::Bits bits;
    if constexpr (std::is_class_v<decltype(bits)>)
      bits = Codec::encode(value);
    else
      bits = Codec::encode(value.real());
    std::memcpy(address, &bits, sizeof bits);
  });
}

Complex roundToType(ElementType type, Complex value) {
  std::array<std::byte, sizeof(Complex)> bits{};
  storeElement(type, value, bits.data());
  return loadElement(type, bits.data());
}

std::optional<Complex> parseNumber(std::string_view text) {
  text = trimWhitespace(text);
  const auto first = consumePart(text);
  if (!first) return std::nullopt;
  if (text.empty()) return first->imaginary ? Complex(0, first->value) : Complex(first->value);
  if (first->imaginary || (text[0] != '+' && text[0] != '-')) return std::nullopt;
  const auto second = consumePart(text);
  if (!second || !second->imaginary || !text.empty()) return std::nullopt;
  return Complex(first->value, second->value);
}

std::string formatNumber(Complex value, ElementType type) {
  const ElementType component = getTraits(type).component;
  return formatComplex(value, [&](double part) {
    if (component == ElementType::f64 || isInteger(type)) return fmt::format("{}", part);
    const Complex stored = roundToType(component, part);
    const bool isHalf = component != ElementType::f32;
    for (int digits = 1; isHalf && digits < 9 && part != std::trunc(part); ++digits) {
      std::string text = fmt::format("{:.{}g}", part, digits);
      if (roundToType(component, parseNumber(text).value_or(0)) == stored) return text;
    }
    return fmt::format("{}", static_cast<float>(part));
  });
}

std::string formatRounded(Complex value, int digits) {
  return formatComplex(value, [&](double part) { return fmt::format("{:.{}g}", part == 0 ? 0 : part, digits); });
}

}  // namespace blascope

#include <cfenv>
#include <cmath>
#include <map>

#include "engine/device/simulator/semantics/operation.h"

namespace blascope::simulator {
namespace {

using RealFunction = double (*)(double, double, double);
struct RealOperation {
  int inputCount;
  RealFunction function;
};

/// Rounding this to a narrower format gives the correctly rounded a·b + c. The product must be exact.
double multiplyAddToOdd(double a, double b, double c) {
  const double product = a * b, sum = product + c, addendPart = sum - product;
  const double error = (product - (sum - addendPart)) + (c - addendPart);
  if (!std::isfinite(sum) || error == 0 || std::bit_cast<Word>(sum) % 2 == 1) return sum;
  return std::nextafter(sum, std::copysign(INFINITY, error));
}

RealOperation findRealOperation(std::string_view mnemonic) {
  static const std::map<std::string_view, RealOperation> operations{
      {"add", {2, [](double a, double b, double) { return a + b; }}},
      {"sub", {2, [](double a, double b, double) { return a - b; }}},
      {"mul", {2, [](double a, double b, double) { return a * b; }}},
      {"div", {2, [](double a, double b, double) { return a / b; }}},
      {"fma", {3, [](double a, double b, double c) { return std::fma(a, b, c); }}},
      {"min", {2, [](double a, double b, double) { return selectExtremum(a, b, false); }}},
      {"max", {2, [](double a, double b, double) { return selectExtremum(a, b, true); }}},
      {"neg", {1, [](double a, double, double) { return -a; }}},
      {"abs", {1, [](double a, double, double) { return std::abs(a); }}},
      {"rcp", {1, [](double a, double, double) { return 1 / a; }}},
      {"sqrt", {1, [](double a, double, double) { return std::sqrt(a); }}},
      {"rsqrt", {1, [](double a, double, double) { return 1 / std::sqrt(a); }}},
      {"sin", {1, [](double a, double, double) { return std::sin(a); }}},
      {"cos", {1, [](double a, double, double) { return std::cos(a); }}},
      {"tanh", {1, [](double a, double, double) { return std::tanh(a); }}},
      {"lg2", {1, [](double a, double, double) { return std::log2(a); }}},
      {"ex2", {1, [](double a, double, double) { return std::exp2(a); }}}};
  const auto found = operations.find(mnemonic);
  requireSupported(found != operations.end());
  return found->second;
}

double callWithRounding(RealFunction function, Rounding rounding, double a, double b, double c) {
  if (rounding == Rounding::nearestEven) return function(a, b, c);
  std::fesetround(rounding == Rounding::up ? FE_UPWARD : (rounding == Rounding::down ? FE_DOWNWARD : FE_TOWARDZERO));
  const volatile double result = function(a, b, c);
  std::fesetround(FE_TONEAREST);
  return result;
}

/// Any format and modifiers. Computing in double and rounding again is exact for these functions.
struct GeneralFloatOperation {
  RealFunction function;
  FloatFormat format;
  Rounding rounding;
  bool flushes, saturates;

  Word operator()(Word a, Word b, Word c) const {
    const auto flush = [&](Word bits) { return flushes ? format.flushSubnormal(bits) : bits; };
    const auto decode = [&](Word bits) { return format.decode(flush(bits)); };
    double result = callWithRounding(function, rounding, decode(a), decode(b), decode(c));
    if (saturates) result = result > 0 ? std::fmin(result, 1) : 0;
    return flush(format.encode(result, rounding));
  }
};

/// The common instructions, with no modifier but .rn.
template <class T>
std::optional<Operation> findNativeOperation(std::string_view mnemonic) {
  const auto makeBinary = [](auto function) {
    return makeVectorOperation(
        [=](Word a, Word b) { return encodeNative(function(decodeNative<T>(a), decodeNative<T>(b))); });
  };
  if (mnemonic == "add") return makeBinary(std::plus());
  if (mnemonic == "sub") return makeBinary(std::minus());
  if (mnemonic == "mul") return makeBinary(std::multiplies());
  if (mnemonic == "div") return makeBinary(std::divides());
  if (mnemonic != "fma") return std::nullopt;
  return makeVectorOperation([](Word a, Word b, Word c) {
    return encodeNative(std::fma(decodeNative<T>(a), decodeNative<T>(b), decodeNative<T>(c)));
  });
}

/// Which results of comparing make a setp true.
struct ComparisonResults {
  Word less, equal, greater, unordered;

  template <class T>
  Word operator()(T a, T b) const {
    return a < b ? less : (a == b ? equal : (a > b ? greater : unordered));
  }
};

ComparisonResults takeComparison(Modifiers& modifiers) {
  static const std::map<std::string_view, ComparisonResults> comparisons{
      {"eq", {0, 1, 0, 0}},  {"ne", {1, 0, 1, 0}},  {"lt", {1, 0, 0, 0}},  {"le", {1, 1, 0, 0}},  {"gt", {0, 0, 1, 0}},
      {"ge", {0, 1, 1, 0}},  {"lo", {1, 0, 0, 0}},  {"ls", {1, 1, 0, 0}},  {"hi", {0, 0, 1, 0}},  {"hs", {0, 1, 1, 0}},
      {"equ", {0, 1, 0, 1}}, {"neu", {1, 0, 1, 1}}, {"ltu", {1, 0, 0, 1}}, {"leu", {1, 1, 0, 1}}, {"gtu", {0, 0, 1, 1}},
      {"geu", {0, 1, 1, 1}}, {"num", {1, 1, 1, 0}}, {"nan", {0, 0, 0, 1}}};
  for (const auto& [name, results] : comparisons)
    if (modifiers.take(name)) return results;
  throw DecodeError();
}

}  // namespace

double selectExtremum(double a, double b, bool isMaximum) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) ? b : a;
  return (a == b ? std::signbit(b) : a > b) == isMaximum ? a : b;
}

Operation makeFloatOperation(Modifiers& modifiers, const ScalarType& type) {
  const std::string_view mnemonic = modifiers.getMnemonic() == "mad" ? "fma" : modifiers.getMnemonic();
  const FloatFormat format = *type.format;
  if (mnemonic == "copysign")  // It keeps the bits of a NaN.
    return makeOperation([sign = format.getSignBit()](Word a, Word b) { return (a & sign) | (b & ~sign); });
  const auto [inputCount, function] = findRealOperation(mnemonic);
  // An approximation gets the correctly rounded value, which is within its documented error.
  modifiers.takeOneOf({"approx", "full"});
  GeneralFloatOperation general{function, format, modifiers.takeRounding().value_or(Rounding::nearestEven),
                                modifiers.take("ftz"), modifiers.take("sat")};
  requireSupported(general.rounding != Rounding::nearestAway);
  const bool isNearest = general.rounding == Rounding::nearestEven;
  if (isNearest && !general.flushes && !general.saturates && type.bitCount >= 32)
    if (auto native =
            format == f64Format ? findNativeOperation<double>(mnemonic) : findNativeOperation<float>(mnemonic))
      return *native;
  if (mnemonic == "fma" && isNearest && format != f64Format) general.function = multiplyAddToOdd;
  if (!type.isPair) return {inputCount, general};
  return {inputCount,
          [=](Word a, Word b, Word c) { return general(a >> 16, b >> 16, c >> 16) << 16 | general(a, b, c); }};
}

Operation makeComparison(Modifiers& modifiers, const ScalarType& type) {
  const ComparisonResults results = takeComparison(modifiers);
  requireSupported(!type.isPair);
  if (!type.format)
    return makeVectorOperation([=, extend = IntegerExtension(type)](Word a, Word b) {
      const std::int64_t x = extend.getOrderKey(a), y = extend.getOrderKey(b);
      return (results.less & Word{x < y}) | (results.equal & Word{x == y}) | (results.greater & Word{x > y});
    });
  if (type.format == f32Format)
    return makeVectorOperation([=](Word a, Word b) { return results(decodeNative<float>(a), decodeNative<float>(b)); });
  return makeOperation(
      [=, format = *type.format](Word a, Word b) { return results(format.decode(a), format.decode(b)); });
}

}  // namespace blascope::simulator

#include <climits>
#include <cmath>
#include <map>
#include <numbers>

#include "engine/device/simulator/semantics/operation.h"

// The host's libm computes each function in double, or wider, and the result is rounded to the kernel's type.
namespace blascope::simulator {
namespace {

double computeSinPi(long double x) {
  long double reduced = std::remainder(x, 2.0L);
  if (std::abs(reduced) > 0.5L) reduced = std::copysign(1.0L, reduced) - reduced;
  return static_cast<double>(reduced == 0 ? std::copysign(0.0L, x)
                                          : std::sin(std::numbers::pi_v<long double> * reduced));
}

double computeLogGamma(double x) {
  int sign = 0;  // std::lgamma writes a global variable.
  return lgamma_r(x, &sign);
}

const std::map<std::string_view, double (*)(double)>& getUnaryFunctions() {
  static const std::map<std::string_view, double (*)(double)> functions{
      {"acos", acos},
      {"acosh", acosh},
      {"asin", asin},
      {"asinh", asinh},
      {"atan", atan},
      {"atanh", atanh},
      {"ceil", ceil},
      {"cos", cos},
      {"cosh", cosh},
      {"erf", erf},
      {"erfc", erfc},
      {"exp", exp},
      {"exp10", exp10},
      {"exp2", exp2},
      {"expm1", expm1},
      {"fabs", fabs},
      {"floor", floor},
      {"log", log},
      {"log10", log10},
      {"log1p", log1p},
      {"log2", log2},
      {"logb", logb},
      {"rint", rint},
      {"round", round},
      {"sin", sin},
      {"sinh", sinh},
      {"sqrt", sqrt},
      {"tan", tan},
      {"tanh", tanh},
      {"tgamma", tgamma},
      {"trunc", trunc},
      {"nearbyint", nearbyint},
      {"lgamma", computeLogGamma},
      {"cbrt", [](double x) -> double { return cbrtl(x); }},
      {"rcbrt", [](double x) -> double { return 1 / cbrtl(x); }},
      {"rsqrt", [](double x) -> double { return 1 / sqrtl(x); }},
      {"sinpi", [](double x) { return computeSinPi(x); }},
      {"cospi", [](double x) { return computeSinPi(0.5L - std::abs(std::remainder(x, 2.0))) + 0.0; }},
      {"normcdf", [](double x) -> double { return erfcl(-x / std::numbers::sqrt2_v<long double>) / 2; }}};
  return functions;
}

const std::map<std::string_view, double (*)(double, double)>& getBinaryFunctions() {
  static const std::map<std::string_view, double (*)(double, double)> functions{
      {"atan2", atan2},
      {"copysign", copysign},
      {"fdim", fdim},
      {"fmod", fmod},
      {"hypot", hypot},
      {"pow", pow},
      {"remainder", remainder},
      {"fmin", [](double x, double y) { return selectExtremum(x, y, false); }},
      {"fmax", [](double x, double y) { return selectExtremum(x, y, true); }},
      {"rhypot", [](double x, double y) -> double { return 1 / hypotl(x, y); }}};
  return functions;
}

template <class T>
std::optional<Operation> findTypedFunction(std::string_view name) {
  constexpr auto decode = decodeNative<T>;
  constexpr auto encode = [](double value) { return encodeNative(static_cast<T>(value)); };
  if (const auto found = getUnaryFunctions().find(name); found != getUnaryFunctions().end())
    return makeOperation([=, function = found->second](Word a) { return encode(function(decode(a))); });
  if (const auto found = getBinaryFunctions().find(name); found != getBinaryFunctions().end())
    return makeOperation(
        [=, function = found->second](Word a, Word b) { return encode(function(decode(a), decode(b))); });
  if (name == "nextafter")
    return makeOperation([=](Word a, Word b) { return encode(std::nextafter(decode(a), decode(b))); });
  if (name == "ldexp")
    return makeOperation([=](Word a, Word b) { return encode(std::ldexp(decode(a), static_cast<int>(b))); });
  if (name == "ilogb")
    return makeOperation(
        [=](Word a) { return decode(a) == 0 || std::isnan(decode(a)) ? INT_MIN : std::ilogb(decode(a)); });
  if (name != "llrint") return std::nullopt;
  Modifiers rounding("cvt.rni");
  return makeConversion(rounding, {64, true}, {8 * sizeof(T), false, sizeof(T) == 4 ? f32Format : f64Format});
}

}  // namespace

std::optional<Operation> findLibraryFunction(std::string_view symbol) {
  constexpr std::string_view prefix = "__nv_";
  if (!symbol.starts_with(prefix)) return std::nullopt;
  symbol.remove_prefix(prefix.size());
  if (auto operation = findTypedFunction<double>(symbol)) return operation;
  return symbol.ends_with('f') ? findTypedFunction<float>(symbol.substr(0, symbol.size() - 1)) : std::nullopt;
}

}  // namespace blascope::simulator

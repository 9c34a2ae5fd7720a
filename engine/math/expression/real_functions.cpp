#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/math/expression/formula.h"

namespace blascope {
namespace {

constexpr double geluCubicCoefficient = 0.044715;
constexpr double sqrtOfTwoOverPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;

double computeSigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double computeNormalCdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }
/// (1 + tanh(…)) / 2, written as a sigmoid, which does not cancel for negative `x`.
double approximateNormalCdf(double x) {
  return computeSigmoid(2 * sqrtOfTwoOverPi * x * (1 + geluCubicCoefficient * x * x));
}

double computeGeluTanhDerivative(double x) {
  const double cdf = approximateNormalCdf(x);
  return cdf + x * cdf * (1 - cdf) * 2 * sqrtOfTwoOverPi * (1 + 3 * geluCubicCoefficient * x * x);
}

}  // namespace

RealFunction getRealFunction(Formula::Op op) {
  using Op = Formula::Op;
  switch (op) {
    case Op::exp: return [](double x) { return std::exp(x); };
    case Op::log: return [](double x) { return std::log(x); };
    case Op::sqrt: return [](double x) { return std::sqrt(x); };
    case Op::tanh: return [](double x) { return std::tanh(x); };
    case Op::sigmoid: return computeSigmoid;
    case Op::relu: return [](double x) { return x < 0 ? 0 : x; };
    case Op::geluErf: return [](double x) { return x * computeNormalCdf(x); };
    case Op::geluTanh: return [](double x) { return x * approximateNormalCdf(x); };
    case Op::reluDerivative: return [](double x) { return std::isnan(x) ? x : static_cast<double>(x > 0); };
    case Op::geluErfDerivative:
      return [](double x) { return computeNormalCdf(x) + x * std::exp(-x * x / 2) * sqrtOfTwoOverPi / 2; };
    case Op::geluTanhDerivative: return computeGeluTanhDerivative;
    case Op::clampInfinity: return [](double x) { return std::min(x, 1e300); };
    default: return nullptr;
  }
}

}  // namespace blascope

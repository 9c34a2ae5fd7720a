#include "engine/math/compare/excess_error.h"

#include <algorithm>
#include <set>

namespace blascope {
namespace {

/// Least-squares fits of the error to the expected values.
class ErrorRegression {
 public:
  explicit ErrorRegression(std::vector<ErrorSample> errorSamples) : samples(std::move(errorSamples)) {
    std::set<std::pair<float, float>> distinctValues;
    for (const ErrorSample& sample : samples) distinctValues.emplace(sample.expected.real(), sample.expected.imag());
    distinctCount = static_cast<double>(distinctValues.size());
  }

  template <class Term>
  auto computeMean(Term term) const {
    decltype(term(samples[0])) sum{};
    for (const ErrorSample& sample : samples) sum += term(sample);
    return sum / static_cast<double>(samples.size());
  }
  template <class Term>
  double computeRms(Term term) const {
    return std::sqrt(computeMean([&](const ErrorSample& sample) { return std::norm(term(sample)); }));
  }
  /// The slope of the error against `expected - center`.
  Complex computeSlope(Complex center) const {
    const double variance = computeMean([&](const ErrorSample& s) { return std::norm(s.expected - center); });
    if (variance == 0) return 0;
    return computeMean([&](const ErrorSample& s) { return s.error * std::conj(s.expected - center); }) / variance;
  }
  /// The chance limit of a fitted term: about Student's t at p = 1e-5, times its standard error. Equal elements have
  /// equal rounding errors, so they count once.
  double computeChanceLimit(double residualRms) const {
    const double degreesOfFreedom = distinctCount - 2;
    if (degreesOfFreedom < 1) return std::numeric_limits<double>::infinity();
    return residualRms * std::sqrt(std::pow(1e-5, -2 / degreesOfFreedom) - 1);
  }

  std::vector<ErrorSample> samples;
  double distinctCount = 0;
};

/// Sets `scale` or `offset`, if one of them alone accounts for nearly all of the error, and leaves no more
/// than rounding would.
void describeError(const ErrorRegression& fit, double unit, ExcessError& excess) {
  const Complex slope = fit.computeSlope(0);
  const Complex mean = fit.computeMean([](const ErrorSample& s) { return s.error; });
  const double scaleResidual = fit.computeRms([&](const ErrorSample& s) { return s.error - slope * s.expected; });
  const double offsetResidual = fit.computeRms([&](const ErrorSample& s) { return s.error - mean; });
  const double errorRms = fit.computeRms([](const ErrorSample& s) { return s.error; });
  const double roundingLimit = 0.02 * fit.computeRms([](const ErrorSample& s) { return s.expected; });
  if (fit.distinctCount < 4 || std::min(scaleResidual, offsetResidual) > errorRms / 5) return;
  if (scaleResidual <= offsetResidual && scaleResidual <= std::abs(1.0 + slope) * roundingLimit)
    excess.scale = 1.0 + slope;
  else if (offsetResidual < scaleResidual && offsetResidual <= roundingLimit)
    excess.offset = mean * unit;
}

}  // namespace

std::optional<ExcessError> findExcessError(std::vector<ErrorSample> samples, const Tolerance& tolerance,
                                           const TaskContext& task) {
  const double bias = std::min(tolerance.bias, maxRelativeError);
  if (bias == 0 || samples.empty()) return std::nullopt;
  double unit = 1e-300;  // The largest value, so that squares stay in range.
  for (const ErrorSample& sample : samples) unit = std::max({unit, std::abs(sample.expected), std::abs(sample.error)});
  for (ErrorSample& sample : samples) sample.expected /= unit, sample.error /= unit;
  const ErrorRegression fit(std::move(samples));

  const double expectedRms = fit.computeRms([](const ErrorSample& s) { return s.expected; });
  const double errorRms = fit.computeRms([](const ErrorSample& s) { return s.error; });
  if (errorRms <= bias * expectedRms) return std::nullopt;
  const Complex center = fit.computeMean([](const ErrorSample& s) { return s.expected; });
  const Complex offset = fit.computeMean([](const ErrorSample& s) { return s.error; });
  const Complex slope = fit.computeSlope(center);
  const double chanceLimit = fit.computeChanceLimit(
      fit.computeRms([&](const ErrorSample& s) { return s.error - offset - slope * (s.expected - center); }));
  const double magnitudeRms = fit.computeRms(
      [&](const ErrorSample& s) { return tolerance.getMagnitude(s.element, s.expected * unit, task) / unit; });

  // Elements of similar magnitude round similarly. Partial sums grow, so they reach half of the worst case.
  const double correlatedBias = std::max(bias, (tolerance.factor + tolerance.relative + bias) / 2);
  const bool isUniform =
      fit.computeMean([](const ErrorSample& s) { return std::abs(s.expected); }) > 0.97 * expectedRms;
  const double valueLimit = (isUniform ? correlatedBias : bias) * expectedRms;
  // Truncation shifts a sum of same-sign terms, and the shift remains when a later term cancels the sum.
  const double termLimit = tolerance.termBias * magnitudeRms;
  const bool slopeHasTermLimit = std::abs(center) > expectedRms / 2 || tolerance.allowsIllConditioning;
  // A few elements may all be small by chance.
  const double normLimit =
      fit.distinctCount < 16 ? correlatedBias * magnitudeRms : correlatedBias * expectedRms + termLimit;

  const std::array<std::pair<double, double>, 3> errorsAndLimits{
      {{fit.computeRms([&](const ErrorSample& s) { return slope * (s.expected - center); }),
        std::max(valueLimit, slopeHasTermLimit ? termLimit : 0) + chanceLimit},
       {std::abs(offset), std::max(valueLimit, termLimit) + chanceLimit},
       {errorRms, tolerance.allowsIllConditioning ? normLimit : std::min(maxRelativeError * expectedRms, normLimit)}}};
  for (const auto& [error, limit] : errorsAndLimits) {
    ExcessError excess{.limit = tolerance.floor + limit * unit};
    if (error * unit > excess.limit) return describeError(fit, unit, excess), excess;
  }
  return std::nullopt;
}

}  // namespace blascope

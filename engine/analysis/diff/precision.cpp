#include "engine/analysis/diff/precision.h"

#include <fmt/core.h>

#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"

namespace blascope {
namespace {

TensorType getCoarserType(const DiffScan& scan) {
  return std::ranges::max({scan.getActualTensor().getType(), scan.getExpectedTensor().getType()}, {},
                          [](TensorType type) { return getTraits(type).roundoff; });
}

struct WeightedError {
  double value, error, weight;
};

/// The correlation between the errors of neighboring values, once a common factor is removed.
double computeErrorAutocorrelation(std::vector<WeightedError> samples) {
  std::ranges::sort(samples, {}, &WeightedError::value);
  double products = 0, squares = 0;
  for (const auto& [value, error, weight] : samples) {
    products += value * weight * (error * weight);
    squares += value * weight * (value * weight);
  }
  double previous = 0, neighborProducts = 0, residualSquares = 0;
  for (const auto& [value, error, weight] : samples) {
    const double residual = (error - products / squares * value) * weight;
    neighborProducts += residual * previous;
    residualSquares += residual * residual;
    previous = residual;
  }
  return neighborProducts / residualSquares;
}

/// The mean squared cosine between sampled rows of the error, times their length: near 1 for independent errors.
std::optional<double> computeRowCoherence(const DiffScan& scan) {
  constexpr Index minExtent = 16, maxExtent = 64;
  const Extents& shape = scan.getExpectedTensor().getShape();
  if (shape.size() < 2 || shape.back() < minExtent || shape.end()[-2] < minExtent) return std::nullopt;
  const std::vector<Index> columns = spreadIndices(shape.back(), maxExtent);
  std::vector<std::vector<double>> rows;
  for (const Index row : spreadIndices(shape.end()[-2], maxExtent))
    for (std::vector<double>& errors = rows.emplace_back(); const Index column : columns)
      errors.push_back(
          (scan.getActual(row * shape.back() + column) - scan.getExpected(row * shape.back() + column)).real());
  const auto multiplyRows = [&](std::size_t first, std::size_t second) {
    double sum = 0;
    for (std::size_t i = 0; i < columns.size(); ++i) sum += rows[first][i] * rows[second][i];
    return sum;
  };
  double sum = 0, pairCount = 0;
  for (std::size_t i = 0; i < rows.size(); ++i)
    for (std::size_t j = 0; j < i; ++j, ++pairCount)
      sum += std::pow(multiplyRows(i, j), 2) / (multiplyRows(i, i) * multiplyRows(j, j));
  return sum / pairCount * static_cast<double>(columns.size());
}

}  // namespace

std::optional<Pattern> findCoarserRounding(const PatternSearch& search) {
  using enum TensorType;
  const DiffScan& scan = search.getScan();
  const auto isNonzero = [&](Index index) { return scan.getActual(index) != 0.0; };
  if (scan.hasComplexValues() || std::ranges::count_if(search.getProbes(), isNonzero) < 3) return std::nullopt;
  for (const TensorType type : {f8e5m2, f8e4m3, bf16, f16, f32}) {
    const TensorTypeTraits& traits = getTraits(type);
    if (traits.roundoff <= getTraits(getCoarserType(scan)).roundoff || isInteger(getCoarserType(scan))) continue;
    const auto isRounded = [&](Index index) {
      const double actual = scan.getActual(index).real(), expected = scan.getExpected(index).real();
      if (!std::isfinite(actual) || !std::isfinite(expected)) return !scan.isMismatch(index);
      const double slack = scan.getLimit(index).getTotal();
      return roundToTensorType(type, actual) == actual && std::abs(actual) <= traits.maxValue &&
             roundToTensorType(type, expected - slack) <= actual && actual <= roundToTensorType(type, expected + slack);
    };
    if (std::ranges::all_of(search.getProbes(), isRounded) && search.holdsEverywhere(isRounded))
      return Pattern{PatternKind::precision,
                     fmt::format("Actual is expected rounded to {}, although it is stored as {}.", traits.name,
                                 getName(scan.getActualTensor().getType())),
                     scan.getMismatchCount(), scan.getMismatchCount(), "This holds in every element."};
  }
  return std::nullopt;
}

bool isNoiseLike(const DiffScan& scan) {
  constexpr Index sampleCount = 1024;
  std::vector<WeightedError> samples;
  Index largeCount = 0, affectedCount = 0;
  for (const Index index : spreadIndices(scan.getElementCount(), sampleCount)) {
    const Complex expected = scan.getExpected(index), error = scan.getActual(index) - expected;
    if (expected == 0.0 || !(computeAbs(expected) < scan.getScales().maskLimit) || !isFinite(error)) continue;
    const ErrorLimit limit = scan.getLimit(index);
    samples.push_back({expected.real(), error.real(), 1 / limit.noise});
    if (computeAbs(expected) * scan.getModel().noise < limit.noise / 16) continue;
    ++largeCount;
    affectedCount += limit.computeExcess(computeAbs(error)) > 0.05 ? 1 : 0;
  }
  if (4 * affectedCount < largeCount || affectedCount == 0) return false;
  const double maxCorrelation = 0.3 + 3 / std::sqrt(samples.size());
  return !(computeErrorAutocorrelation(std::move(samples)) > maxCorrelation);
}

bool resemblesFloat8Operands(const DiffScan& scan) {
  // Each operand of e4m3 adds an error of 2.7%.
  constexpr double minError = 0.022, maxError = 0.045, maxCoherence = 1.8;
  const double error = scan.computeRelativeError();
  return getTraits(getCoarserType(scan)).roundoff < getTraits(TensorType::f8e4m3).roundoff && error > minError &&
         error < maxError && computeRowCoherence(scan).value_or(maxCoherence) < maxCoherence;
}

Pattern makePrecisionPattern(const DiffScan& scan, double relativeError) {
  const TensorType storedType = getTraits(getCoarserType(scan)).component;
  const std::string_view arithmetic = relativeError > 0.015                                   ? "FP8"
                                      : storedType == TensorType::bf16                        ? "repeated bf16"
                                      : storedType == TensorType::f16                         ? "bf16 or repeated f16"
                                      : relativeError > 1.3e-3                                ? "bf16"
                                      : relativeError > 1e-5 || storedType != TensorType::f64 ? "TF32 or f16"
                                                                                              : "f32";
  return {PatternKind::precision,
          fmt::format("The error is noise of {} of the norm, as {} arithmetic gives; the tensors are stored with the "
                      "precision of {}.",
                      formatApproximate(relativeError), arithmetic, getName(storedType)),
          scan.getMismatchCount(), scan.getMismatchCount()};
}

}  // namespace blascope

#include "engine/math/compare/error_field.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <numbers>
#include <numeric>

#include "engine/core/base/parallel.h"
#include "engine/core/matrix/tiling.h"
#include "engine/core/matrix/transfer.h"

namespace blascope {
namespace {

/// The largest finite error that a status encodes.
constexpr double maxEncodedError = 1e38;

/// The absolute error of an element, and the absolute value of its reference.
struct Deviation {
  double error, size;
};

Deviation computeDeviation(double expected, double actual, ComplexPart /*part*/) {
  return {std::abs(actual - expected), std::abs(expected)};
}

Deviation computeDeviation(Complex expected, Complex actual, ComplexPart part) {
  if (part == ComplexPart::modulus) return {computeAbs(actual - expected), computeAbs(expected)};
  const double expectedPart = getComplexPart(expected, part);
  const double error = std::abs(getComplexPart(actual, part) - expectedPart);
  const bool wrapsAround = part == ComplexPart::phase && error > std::numbers::pi && std::isfinite(error);
  return {wrapsAround ? 2 * std::numbers::pi - error : error, std::abs(expectedPart)};
}

/// The distance between adjacent values of a type, at the absolute value `size`.
double computeSpacing(const ElementTraits& traits, double size) {
  constexpr std::uint64_t exponentMask = 0x7ffULL << 52;
  const auto powerOfTwo = std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) & exponentMask);
  return traits.roundoff == 0 ? 1 : 2 * traits.roundoff * std::max(powerOfTwo, traits.minNormal);
}

double divideError(double error, double divisor) { return error == 0 ? 0 : error / divisor; }

ElementStatus encodeError(double scaledError) {
  if (scaledError == 0) return element_status::match;
  return scaledError <= std::numeric_limits<double>::max() ? element_status::fromDifference(scaledError)
                                                           : element_status::infinite;
}

/// Computes the errors of tiles. Thread-safe.
class ErrorEvaluator {
 public:
  ErrorEvaluator(const Comparison& comparison, ErrorMetric metric, ComplexPart part, const TaskContext& task)
      : comparison_(comparison), metric_(metric), part_(part), task_(task) {
    const Tolerance& tolerance = comparison.tolerance;
    if (metric == ErrorMetric::overTolerance && tolerance.magnitude && tolerance.factor > 0)
      magnitudes_.emplace(tolerance.magnitude->getFormula(), tolerance.magnitude->getSymbols(), task);
  }

  /// A product is evaluated faster in tiles that exceed the cache.
  Index getTileSize() const { return magnitudes_ ? 4 * Tiling::cacheTileSize : Tiling::cacheTileSize; }

  template <class T>
  void evaluateTile(const Rect& rect, double* errors) const {
    const Index count = rect.getElementCount();
    const ScratchBuffer<T> expected(count), actual(count);
    const ScratchBuffer<double> divisors(count);
    gatherTile(comparison_.reference, rect, expected.data());
    gatherTile(comparison_.result, rect, actual.data());
    for (Index i = 0; i < count; ++i) {
      const Deviation deviation = computeDeviation(expected[i], actual[i], part_);
      errors[i] = deviation.error;
      divisors[i] = deviation.size;
    }
    if (metric_ == ErrorMetric::absolute) return;
    if (metric_ == ErrorMetric::ulp) {
      const ElementTraits traits = getTraits(comparison_.result.view.type);
      for (Index i = 0; i < count; ++i) divisors[i] = computeSpacing(traits, divisors[i]);
    }
    if (metric_ == ErrorMetric::overTolerance) computeLimits(rect, expected.data(), divisors.data());
    for (Index i = 0; i < count; ++i) errors[i] = divideError(errors[i], divisors[i]);
  }

 private:
  template <class T>
  void computeLimits(const Rect& rect, const T* expected, double* limits) const {
    if (magnitudes_) magnitudes_->evaluateTile(rect, limits, task_);
    for (Index i = 0; i < rect.getElementCount(); ++i) {
      const double size = computeAbs(expected[i]);
      const double limit = comparison_.tolerance.computeLimit(size, magnitudes_ ? std::max(limits[i], size) : size);
      // The tolerance is a disc around the reference, which limits the phase unless it contains the origin.
      limits[i] = part_ != ComplexPart::phase ? limit : limit < size ? std::asin(limit / size) : std::numbers::pi;
    }
  }

  const Comparison& comparison_;
  ErrorMetric metric_;
  ComplexPart part_;
  const TaskContext& task_;
  std::optional<Expression> magnitudes_;
};

struct MaxError {
  double error = 0;
  ElementIndex element;
};

/// Replaces the errors in `column` of the elements that hold no number with their statuses in `comparison`.
void restoreSpecialStatuses(const Comparison& comparison, ElementIndex element, std::span<double> errors,
                            ElementStatus* column) {
  for (std::size_t i = 0; i < errors.size(); ++i, ++element.row) {
    const ElementStatus status = comparison.statuses.at(element);
    const bool isSpecial = status == element_status::unstored || status >= element_status::infinite;
    const bool isEqualNonFinite = status == element_status::match && std::isnan(errors[i]);
    if (isSpecial || isEqualNonFinite) column[i] = status;
    if (isSpecial || !std::isfinite(errors[i])) errors[i] = 0;
  }
}

/// Writes the statuses of `rect` into the column-major `statuses`, and updates `maxError`.
void encodeTile(const Comparison& comparison, const Rect& rect, double* errors, double unit, ElementStatus* statuses,
                MaxError& maxError) {
  const Shape& shape = comparison.reference.getShape();
  const bool mayLackValues =
      comparison.unwrittenCount + comparison.notCopiedCount > 0 || !comparison.result.view.stored.coversRect(rect);
  const double scale = 1 / unit;
  const Index rowCount = rect.rows;
  for (Index col = rect.col; col < rect.col + rect.cols; ++col, errors += rowCount) {
    ElementStatus* column = statuses + (rect.batchIndex * shape.cols + col) * shape.rows + rect.row;
    ElementStatus worstStatus = element_status::match;
    for (Index i = 0; i < rowCount; ++i) {
      column[i] = encodeError(errors[i] * scale);
      worstStatus = std::max(worstStatus, column[i]);
    }
    if (mayLackValues || worstStatus == element_status::infinite)
      restoreSpecialStatuses(comparison, {rect.batchIndex, rect.row, col}, {errors, errors + rowCount}, column);
    double columnMax = 0;
#pragma omp simd reduction(max : columnMax)
    for (Index i = 0; i < rowCount; ++i) columnMax = columnMax > errors[i] ? columnMax : errors[i];
    if (columnMax > maxError.error)
      maxError = {columnMax,
                  {rect.batchIndex, rect.row + (std::find(errors, errors + rowCount, columnMax) - errors), col}};
  }
}

bool hasComplexValues(const Comparison& comparison) {
  return isComplex(comparison.reference.view.type) || isComplex(comparison.result.view.type);
}

}  // namespace

ErrorField::ErrorField(Comparison comparison, ErrorMetric metric, ComplexPart part, const TaskContext& task)
    : comparison_(std::move(comparison)),
      metric_(metric),
      part_(hasComplexValues(comparison_) ? part : ComplexPart::modulus) {
  if (metric == ErrorMetric::absolute && part_ != ComplexPart::phase && std::isnormal(comparison_.maxDifference))
    unit_ = std::ldexp(1.0, std::ilogb(comparison_.maxDifference));
  const Shape shape = comparison_.reference.getShape();
  const auto buffer = HostBuffer::allocate(shape.getElementCount() * Index{sizeof(ElementStatus)});
  const std::span statuses(buffer->as<ElementStatus>(), shape.getElementCount());
  const ErrorEvaluator evaluator(comparison_, metric, part_, task);
  const Tiling tiling(shape, {}, evaluator.getTileSize());
  std::vector<MaxError> taskMaxima(tiling.getTaskCount() + 1);
  tiling.forEachTile(task, [&](const Rect& rect, Index taskIndex) {
    const ScratchBuffer<double> errors(rect.getElementCount());
    dispatchTileType(hasComplexValues(comparison_),
                     [&]<class T>(T) { evaluator.evaluateTile<T>(rect, errors.data()); });
    encodeTile(comparison_, rect, errors.data(), unit_, statuses.data(), taskMaxima[taskIndex]);
  });
  const MaxError& maximum = *std::ranges::max_element(taskMaxima, {}, &MaxError::error);
  maxError_ = maximum.error;
  maxElement_ = maximum.element;
  countStatuses(statuses, task);
  comparison_.statuses = ElementStatusPyramid(shape, buffer, true, task);
}

void ErrorField::countStatuses(std::span<const ElementStatus> statuses, const TaskContext& task) {
  constexpr Index chunkSize = Index{1} << 22;
  std::vector<Index> counts(element_status::notCopied + 1);
  std::mutex mutex;
  parallelFor(ceilDiv(std::ssize(statuses), chunkSize), [&](Index chunkIndex) {
    task.throwIfStopped();
    std::vector<std::uint32_t> chunkCounts(counts.size());
    const Index begin = chunkIndex * chunkSize;
    for (const ElementStatus status : statuses.subspan(begin, std::min(chunkSize, std::ssize(statuses) - begin)))
      ++chunkCounts[status];
    const std::lock_guard lock(mutex);
    std::ranges::transform(counts, chunkCounts, counts.begin(), std::plus());
  });
  counts[element_status::unstored] = 0;
  counts.resize(element_status::infinite);
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  cumulativeCounts_ = std::move(counts);
  const auto firstInexact = std::ranges::upper_bound(cumulativeCounts_, getExactCount());
  if (firstInexact != cumulativeCounts_.end())
    minPositiveError_ = std::min(maxError_, decodeError(firstInexact - cumulativeCounts_.begin()));
}

double ErrorField::decodeError(ElementStatus status) const {
  return element_status::isMismatch(status) ? element_status::toDifference(status) * unit_ : 0;
}

double ErrorField::getError(const ElementIndex& element) const {
  const ElementStatus status = comparison_.statuses.at(element);
  if (status >= element_status::infinite) return std::numeric_limits<double>::infinity();
  if (metric_ == ErrorMetric::overTolerance || !element_status::isMismatch(status)) return decodeError(status);
  const auto [error, size] = computeDeviation(comparison_.reference.at(element), comparison_.result.at(element), part_);
  if (metric_ == ErrorMetric::absolute) return error;
  return error / (metric_ == ErrorMetric::ulp ? computeSpacing(getTraits(comparison_.result.view.type), size) : size);
}

double ErrorField::getMedianError() const {
  return decodeError(std::ranges::lower_bound(cumulativeCounts_, ceilDiv(getFiniteCount(), 2)) -
                     cumulativeCounts_.begin());
}

Index ErrorField::countBelow(double error) const {
  return error > 0 ? cumulativeCounts_[encodeError(std::min(error / unit_, maxEncodedError)) - 1] : 0;
}

double ErrorScale::toFraction(double error) const {
  if (error <= low || error >= high) return error > 0 && error >= high ? 1 : 0;
  return isLogarithmic ? std::log(error / low) / std::log(high / low) : (error - low) / (high - low);
}

double ErrorScale::toError(double fraction) const {
  if (fraction <= 0 || fraction >= 1) return fraction <= 0 ? low : high;
  return isLogarithmic ? low * std::pow(high / low, fraction) : std::lerp(low, high, fraction);
}

ErrorScale makeFullScale(const ErrorField& field, bool isLogarithmic) {
  const double maxEncoded = field.decodeError(encodeError(maxEncodedError));
  const double high = std::min(field.getMaxError(), maxEncoded);
  if (!isLogarithmic || high == 0) return {0, high};
  return {std::min(field.getMinPositiveError(), high / 10), high, true};
}

std::vector<Index> computeHistogram(const ErrorField& field, const ErrorScale& scale, int binCount) {
  std::vector<Index> counts(binCount);
  Index previousCount = field.countBelow(scale.low);
  for (int bin = 0; bin < binCount; ++bin) {
    const bool isLast = bin + 1 == binCount || scale.high == 0;
    const Index count = isLast ? field.getFiniteCount() : field.countBelow(scale.toError((bin + 1.0) / binCount));
    counts[bin] = count - std::exchange(previousCount, count);
  }
  return counts;
}

std::string formatErrorName(ErrorMetric metric, ComplexPart part) {
  constexpr std::array metricNames{"absolute error", "relative error", "error in ULPs", "error over tolerance"};
  constexpr std::array partNames{"", " of the real part", " of the imaginary part", " of the phase"};
  const bool isAngle = part == ComplexPart::phase && metric == ErrorMetric::absolute;
  return fmt::format("{}{}{}", metricNames[static_cast<int>(metric)], partNames[static_cast<int>(part)],
                     isAngle ? " (rad)" : "");
}

}  // namespace blascope

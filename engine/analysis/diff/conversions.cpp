#include <fmt/core.h>

#include "engine/analysis/diff/pattern_search.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/codec.h"
#include "engine/core/matrix/number.h"

// Patterns of an incorrect conversion between types.
namespace blascope {
namespace {

double getActualValue(const DiffScan& scan, Index index) { return scan.getActual(index).real(); }
double getExpectedValue(const DiffScan& scan, Index index) { return scan.getExpected(index).real(); }

/// " (the largest f16)" if `limit` is one, and otherwise empty.
std::string describeLimit(double limit) {
  for (const TensorTypeTraits& traits : tensorTypeTraits)
    if (traits.maxValue == limit && limit > 1) return fmt::format(" (the largest {})", traits.name);
  return "";
}

/// Every value above some magnitude is infinite or NaN, and no other.
std::optional<Pattern> findOverflowToNonFinite(const PatternSearch& search) {
  const DiffScan& scan = search.getScan();
  double threshold = std::numeric_limits<double>::infinity();
  if (!scan.visitMismatches([&](Index index) {
        threshold = std::min(threshold, std::abs(getExpectedValue(scan, index)));
        return !std::isfinite(getActualValue(scan, index)) && std::isfinite(getExpectedValue(scan, index));
      }))
    return std::nullopt;
  const auto isBelowThreshold = [&](Index index) {
    const double magnitude = std::abs(getExpectedValue(scan, index));
    return scan.isMismatch(index) || !std::isfinite(magnitude) ||
           magnitude <= threshold + scan.getLimit(index).getTotal();
  };
  const TensorType type = scan.getActualTensor().getType();
  const bool exceedsType = threshold > 0.9 * getTraits(type).maxValue;
  const bool isSelective = scan.getMismatchCount() >= 2 && threshold < scan.getScales().maskLimit &&
                           8 * (scan.getNonzeroCount() - scan.getMismatchCount()) >= scan.getNonzeroCount();
  const bool exceedsHalf =
      threshold > getTraits(TensorType::f16).maxValue && scan.getMismatchCount() < scan.getNonzeroCount();
  if (!(exceedsType || exceedsHalf || isSelective) || !search.holdsEverywhere(isBelowThreshold)) return std::nullopt;
  return search.makeCoveringPattern(
      PatternKind::overflow,
      fmt::format("Actual is {} wherever the expected magnitude is {} or more{}.",
                  std::isnan(getActualValue(scan, search.getProbes().front())) ? "NaN" : "infinite",
                  formatRounded(threshold, 5),
                  exceedsType
                      ? fmt::format("; {} ends at {}", getName(type), formatRounded(getTraits(type).maxValue, 5))
                      : ""));
}

std::optional<Pattern> findSaturation(const PatternSearch& search) {
  const DiffScan& scan = search.getScan();
  std::optional<double> low, high;
  if (!scan.visitMismatches([&](Index index) {
        const double actual = getActualValue(scan, index);
        std::optional<double>& limit = actual < getExpectedValue(scan, index) ? high : low;
        if (!limit) limit = actual;
        return *limit == actual && std::isfinite(actual);
      }))
    return std::nullopt;
  const TensorType type = scan.getActualTensor().getType();
  const double lowLimit = low.value_or(-std::numeric_limits<double>::infinity()),
               highLimit = high.value_or(std::numeric_limits<double>::infinity());
  const bool isUnsigned = getName(type).starts_with('u');
  if (highLimit <= 0 || lowLimit > 0 || (lowLimit == 0 && !high && !isUnsigned)) return std::nullopt;
  const double largest = std::max(high.value_or(0), -low.value_or(0));
  const bool isTypeLimit = !describeLimit(largest).empty();
  if (!isTypeLimit && (scan.getMismatchCount() < 3 || scan.getMismatchCount() >= scan.getNonzeroCount()))
    return std::nullopt;
  if (!search.holdsEverywhere([&](Index index) {
        const bool isMask = std::abs(getExpectedValue(scan, index)) >= scan.getScales().maskLimit;
        return (isMask && !scan.isMismatch(index)) ||
               computeDistance(scan.getActual(index), std::clamp(getExpectedValue(scan, index), lowLimit, highLimit)) <=
                   scan.getLimit(index).getTotal();
      }))
    return std::nullopt;
  std::vector<std::string> limits;
  for (const std::optional<double>& limit : {low, high})
    if (limit) limits.push_back(formatRounded(*limit, 10) + describeLimit(*limit));
  return search.makeCoveringPattern(
      PatternKind::overflow, fmt::format("Actual saturates at {}: it is expected, clamped.", formatList(limits)));
}

std::optional<Pattern> findWraparound(const PatternSearch& search) {
  const DiffScan& scan = search.getScan();
  for (const int bitCount : {32, 16, 8})
    for (const bool isSigned : {true, false}) {
      const double modulus = std::ldexp(1.0, bitCount), minValue = isSigned ? -modulus / 2 : 0;
      const auto isWrapped = [&](Index index) {
        const double actual = getActualValue(scan, index), limit = scan.getLimit(index).getTotal();
        return actual == std::trunc(actual) && actual >= minValue && actual < minValue + modulus &&
               limit < modulus / 16 &&
               std::abs(std::remainder(actual - getExpectedValue(scan, index), modulus)) <= limit;
      };
      if (std::ranges::all_of(search.getProbes(), isWrapped) && search.holdsEverywhere(isWrapped))
        return search.makeCoveringPattern(
            PatternKind::overflow,
            fmt::format("Actual is expected modulo 2^{}: the values overflowed {}{} and wrapped around.", bitCount,
                        isSigned ? 'i' : 'u', bitCount));
    }
  return std::nullopt;
}

/// `readValue` recovers the first `count` values that were stored as `storedType`.
std::optional<Pattern> verifyStoredType(const PatternSearch& search, TensorType storedType, TensorType readType,
                                        Index count, const std::function<double(Index)>& readValue) {
  const DiffScan& scan = search.getScan();
  const RoundingModel model =
      makeRoundingModel(storedType, scan.getExpectedTensor().getType(), scan.getScales().typical, {});
  const double noiseRatio = scan.getModel().noise > 0 ? std::max(1.0, model.noise / scan.getModel().noise) : 1;
  const auto isRecovered = [&](Index index) {
    if (index >= count) return true;
    const double expected = getExpectedValue(scan, index);
    // The floor of the noise does not grow with the type's rounding.
    const double noise = (scan.getLimit(index).noise - scan.getModel().noiseFloor) * noiseRatio + model.noiseFloor;
    return computeDistance(readValue(index), expected) <=
           (std::isfinite(expected) ? model.computeStorageError(std::abs(expected)) : 0) + noise;
  };
  if (!std::ranges::all_of(search.getProbes(), isRecovered) || !search.holdsEverywhere(isRecovered))
    return std::nullopt;
  PatternFit fit;
  scan.visitMismatches([&](Index index) {
    if (index < count) ++fit.explainedCount, fit.evidenceCount += readValue(index) != 0 ? 1 : 0;
    return index < count;
  });
  if (fit.evidenceCount < 3 && !search.isSignificant(fit.evidenceCount, 4)) return std::nullopt;
  return search.makePattern(
      PatternKind::type,
      fmt::format("Actual holds the bits of {} values, read as {}.", getName(storedType), getName(readType)), fit);
}

/// The two 16-bit types confused, and the result then widened.
template <class StoredCodec, class ReadCodec>
std::optional<Pattern> findWidenedReinterpretation(const PatternSearch& search, TensorType storedType,
                                                   TensorType readType) {
  return verifyStoredType(search, storedType, readType, search.getElementCount(), [&](Index index) {
    const double value = getActualValue(search.getScan(), index);
    return roundToTensorType(readType, value) == value ? StoredCodec::decode(ReadCodec::encode(value))
                                                       : std::numeric_limits<double>::quiet_NaN();
  });
}

struct Truncation {
  std::string description;
  std::function<double(double)> apply;  ///< Monotonic.
  bool isToInteger = true;
};

std::vector<Truncation> listTruncations(TensorType actualType) {
  std::vector<Truncation> truncations{{"truncated to integers", [](double value) { return std::trunc(value); }},
                                      {"rounded down to integers", [](double value) { return std::floor(value); }},
                                      {"rounded up to integers", [](double value) { return std::ceil(value); }},
                                      {"rounded to integers", [](double value) { return std::nearbyint(value); }}};
  if (const TensorTypeTraits& traits = getTraits(actualType); !isInteger(actualType) && traits.size == 1)
    truncations.push_back({fmt::format("truncated to {}, not rounded", traits.name),
                           [&traits](double value) {
                             const double spacing =
                                 2 * traits.roundoff * floorToPowerOfTwo(std::max(std::abs(value), traits.minNormal));
                             return std::trunc(value / spacing) * spacing;
                           },
                           false});
  return truncations;
}

}  // namespace

std::optional<Pattern> findOverflow(const PatternSearch& search) {
  if (search.getScan().hasComplexValues() || search.getScan().getMismatchCount() == 0 ||
      !search.getScan().isRoundingElsewhere())
    return std::nullopt;
  return findOverflowToNonFinite(search).or_else([&] { return findSaturation(search); }).or_else([&] {
    return findWraparound(search);
  });
}

std::optional<Pattern> findIntermediateOverflow(const PatternSearch& search) {
  const DiffScan& scan = search.getScan();
  Index nonFiniteCount = 0, largeCount = 0, infiniteCount = 0;
  // A sum that overflows makes the other terms of a normalized row zero.
  const bool isNonFiniteOrZero = scan.visitMismatches([&](Index index) {
    const Complex actual = scan.getActual(index);
    if (isFinite(actual)) return actual == 0.0;
    ++nonFiniteCount;
    infiniteCount += isNan(actual) ? 0 : 1;
    largeCount += computeAbs(scan.getExpected(index)) > scan.getScales().typical ? 1 : 0;
    return isFinite(scan.getExpected(index));
  });
  const bool isCorrelated = nonFiniteCount >= 3 && 4 * largeCount >= 3 * nonFiniteCount;
  if (!isNonFiniteOrZero || (!isCorrelated && infiniteCount == 0) || !scan.isRoundingElsewhere()) return std::nullopt;
  return search.makeCoveringPattern(
      PatternKind::overflow,
      fmt::format("Actual has {} and {} NaN where expected is finite{}{}.",
                  formatCount(infiniteCount, "infinite value"), formatInteger(nonFiniteCount - infiniteCount),
                  isCorrelated ? " and large" : "",
                  nonFiniteCount < scan.getMismatchCount() ? ", and its other mismatches are zero" : ""));
}

std::optional<Pattern> findReinterpretedBits(const PatternSearch& search) {
  using enum TensorType;
  const Tensor& actual = search.getScan().getActualTensor();
  const TensorType readType = actual.getType();
  if (search.getScan().hasComplexValues()) return std::nullopt;
  for (const TensorType storedType :
       {f64, f32, bf16, f16, f8e4m3, f8e5m2, f8e4m3fnuz, f8e5m2fnuz, i64, i32, i16, i8, u8}) {
    const bool hasSameSize = getElementSize(storedType) == getElementSize(readType);
    if (storedType == readType || (!hasSameSize && !actual.isContiguous())) continue;
    const Index count = std::min(actual.getElementCount(),
                                 actual.getElementCount() * getElementSize(readType) / getElementSize(storedType));
    const Tensor stored = hasSameSize ? actual.makeView(storedType, actual.getShape(), actual.getStrides())
                                      : actual.makeView(storedType, {count});
    if (auto pattern =
            verifyStoredType(search, storedType, readType, count, [&](Index index) { return stored.getValue(index); }))
      return pattern;
  }
  if (readType != f32 && readType != f64) return std::nullopt;
  return findWidenedReinterpretation<codec::Bfloat, codec::Half>(search, bf16, f16).or_else([&] {
    return findWidenedReinterpretation<codec::Half, codec::Bfloat>(search, f16, bf16);
  });
}

std::optional<Pattern> findTruncation(const PatternSearch& search) {
  const DiffScan& scan = search.getScan();
  const auto isNonzero = [&](Index index) { return getActualValue(scan, index) != 0; };
  if (scan.hasComplexValues() || isInteger(scan.getExpectedTensor().getType()) ||
      std::ranges::count_if(search.getProbes(), isNonzero) < 3)
    return std::nullopt;
  const double expectedRoundoff = getTraits(scan.getExpectedTensor().getType()).roundoff;
  for (const Truncation& truncation : listTruncations(scan.getActualTensor().getType())) {
    // Large values are integers anyway, so only mismatches are evidence.
    if (truncation.isToInteger && scan.getMismatchCount() < 2) continue;
    if (!truncation.isToInteger && expectedRoundoff >= getTraits(scan.getActualTensor().getType()).roundoff) continue;
    // An FP8 value has the accumulator's noise before it is stored.
    const double noiseFraction =
        truncation.isToInteger
            ? 1
            : std::min(1.0, (getArithmeticNoise(TensorType::f32) + 2 * expectedRoundoff) / scan.getModel().noise);
    const auto isTruncated = [&](Index index) {
      const double actual = getActualValue(scan, index), expected = getExpectedValue(scan, index);
      if (!std::isfinite(expected)) return !scan.isMismatch(index);

      const double slack = scan.getLimit(index).noise * noiseFraction + expectedRoundoff * std::abs(expected);
      return truncation.apply(actual) == actual && truncation.apply(expected - slack) <= actual &&
             actual <= truncation.apply(expected + slack);
    };
    if (std::ranges::all_of(search.getProbes(), isTruncated) && search.holdsEverywhere(isTruncated))
      return Pattern{PatternKind::type, fmt::format("Actual is expected, {}.", truncation.description),
                     scan.getMismatchCount(), scan.getMismatchCount(), "This holds in every element."};
  }
  return std::nullopt;
}

}  // namespace blascope

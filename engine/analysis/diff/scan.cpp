#include "engine/analysis/diff/scan.h"

#include <cstring>
#include <numeric>

#include "engine/core/base/parallel.h"
#include "engine/core/matrix/number.h"

// The loops must keep up with memory, which takes more than the baseline's vector width.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define BLASCOPE_WIDE_VECTORS [[gnu::target_clones("avx2", "default")]]
#else
#define BLASCOPE_WIDE_VECTORS
#endif

namespace blascope {
namespace {

template <class Real>
Real narrowLimit(double limit) {
  return static_cast<Real>(std::min<double>(limit, std::numeric_limits<Real>::max()));
}

/// The root mean square of the nonzero `expected` values, each relative to the scale of its column.
template <class Real>
BLASCOPE_WIDE_VECTORS double computeSegmentScale(const Real* expected, const Real* inverseColumns, Index count,
                                                 const ValueScales& scales) {
  const Real maskLimit = narrowLimit<Real>(scales.maskLimit);
  Real sum = 0, nonzeroCount = 0;
#pragma omp simd reduction(+ : sum, nonzeroCount)
  for (Index i = 0; i < count; ++i) {
    const Real magnitude = std::abs(expected[i]) < maskLimit ? std::abs(expected[i]) : Real{0};
    sum += magnitude * inverseColumns[i] * (magnitude * inverseColumns[i]);
    nonzeroCount += magnitude > 0 ? Real{1} : Real{0};
  }
  constexpr Real minReliableCount = 8;
  const double scale = std::sqrt(sum / std::max<Real>(nonzeroCount, 1));
  const bool isReliable = scales.segmentsAreRows && nonzeroCount >= minReliableCount;
  return isReliable || scales.typical == 0 ? scale : std::max(scale, 1.0);
}

/// The vectorized form of DiffScan::getLimit() and computeDistance(), with the sums of ScanTotals.
template <class Real>
BLASCOPE_WIDE_VECTORS ScanTotals sumSegment(const Real* actual, const Real* expected, const Real* columns, Index count,
                                            Real segmentScale, const ValueScales& scales, const RoundingModel& model) {
  constexpr Real maxValue = std::numeric_limits<Real>::max(), zero = 0, one = 1;
  const Real maskLimit = narrowLimit<Real>(scales.maskLimit), inverseUnit = scales.typical > 0 ? 1 / scales.typical : 1;
  const Real spacing = model.spacing, relative = model.relative, absolute = model.absolute, noise = model.noise,
             noiseFloor = model.noiseFloor;
  Real nonzeroCount = 0, maxDifference = 0, maxRelative = 0, maxExcess = 0, differences = 0, values = 0, excesses = 0,
       weightedDifferences = 0, weightedValues = 0, weightedProducts = 0;
#pragma omp simd reduction(max : maxDifference, maxRelative, maxExcess) \
    reduction(+ : nonzeroCount, differences, values, excesses, weightedDifferences, weightedValues, weightedProducts)
  for (Index i = 0; i < count; ++i) {
    const Real actualValue = actual[i], expectedValue = expected[i];
    const bool isEqual = (actualValue == expectedValue) | (std::isnan(actualValue) & std::isnan(expectedValue));
    const Real difference = isEqual ? zero : actualValue - expectedValue;
    const bool isFiniteDifference = std::abs(difference) <= maxValue;
    const Real distance = isFiniteDifference ? std::abs(difference) : std::numeric_limits<Real>::infinity();
    const Real magnitude = std::abs(expectedValue) <= maxValue ? std::abs(expectedValue) : zero;
    const Real scale = segmentScale * columns[i];
    const Real weight = one / (noise * (magnitude > scale ? magnitude : scale) + noiseFloor);
    const Real excess =
        (distance - (spacing * floorToPowerOfTwo(magnitude) + relative * magnitude + absolute)) * weight;
    const Real relativeDistance = distance / magnitude;  // NaN for 0 / 0, which no comparison selects.
    maxDifference = distance > maxDifference ? distance : maxDifference;
    maxRelative = relativeDistance > maxRelative ? relativeDistance : maxRelative;
    maxExcess = excess > maxExcess ? excess : maxExcess;

    const Real value = std::abs(expectedValue) < maskLimit ? expectedValue : zero;
    const Real scaledDistance = isFiniteDifference & (magnitude < maskLimit) ? distance * inverseUnit : zero;
    nonzeroCount += value != 0 ? one : zero;
    differences += scaledDistance * scaledDistance;
    values += value * inverseUnit * (value * inverseUnit);
    const Real weightedDifference = excess <= one ? difference * weight : zero, weightedValue = value * weight;
    excesses += (excess > zero) & (excess <= one) ? excess * excess : zero;
    weightedDifferences += weightedDifference * weightedDifference;
    weightedValues += weightedValue * weightedValue;
    weightedProducts += weightedDifference * weightedValue;
  }
  return {0,      nonzeroCount, maxDifference,       maxRelative,    maxExcess,       differences,
          values, excesses,     weightedDifferences, weightedValues, weightedProducts};
}

void addTotals(ScanTotals& totals, const ScanTotals& part) {
  totals.mismatchCount += part.mismatchCount;
  for (const auto maximum : {&ScanTotals::maxDifference, &ScanTotals::maxRelativeDifference, &ScanTotals::maxExcess})
    totals.*maximum = std::max(totals.*maximum, part.*maximum);
  for (const auto sum : {&ScanTotals::nonzeroCount, &ScanTotals::squaredDifferences, &ScanTotals::squaredExpected,
                         &ScanTotals::squaredExcess, &ScanTotals::weightedSquaredDifferences,
                         &ScanTotals::weightedSquaredExpected, &ScanTotals::weightedProducts})
    totals.*sum += part.*sum;
}

bool isWideInteger(TensorType type) { return type == TensorType::i64 || type == TensorType::u64; }
bool fitsInFloat(TensorType type) { return getElementSize(type) <= 2 || type == TensorType::f32; }

long double loadWideInteger(const Tensor& tensor, Index index) {
  static_assert(std::numeric_limits<long double>::digits >= 64);
  std::uint64_t bits = 0;
  std::memcpy(&bits, tensor.getAddress(index), sizeof bits);
  return tensor.getType() == TensorType::u64 ? static_cast<long double>(bits) : static_cast<std::int64_t>(bits);
}

}  // namespace

/// Scans consecutive segments, each while it is in the cache.
template <class Real>
class DiffScan::ChunkScanner {
 public:
  explicit ChunkScanner(DiffScan& scan)
      : scan_(scan), columns_(scan.scales_.columns.begin(), scan.scales_.columns.end()) {
    for (const Real scale : columns_) inverseColumns_.push_back(1 / scale);
  }

  /// Empty if a sum overflows `Real`.
  std::optional<ScanTotals> scanChunk(Index chunk) const {
    const Index length = scan_.scales_.segmentLength, firstSegment = chunk * scan_.segmentsPerChunk_;
    const Index endSegment = std::min(firstSegment + scan_.segmentsPerChunk_, std::ssize(scan_.segments_));
    const auto scratch = std::make_unique_for_overwrite<Real[]>(2 * length);
    scan_.mismatchBits_[chunk].clear();
    ScanTotals totals;
    for (Index segment = firstSegment; segment < endSegment; ++segment) {
      const auto count =
          static_cast<std::size_t>(std::min(length, scan_.expectedComponents_.getElementCount() - segment * length));
      addTotals(totals,
                scanSegment(
                    segment, scan_.actualComponents_.readValues(segment * length, std::span(scratch.get(), count)),
                    scan_.expectedComponents_.readValues(segment * length, std::span(scratch.get() + length, count))));
    }
    if (sizeof(Real) < sizeof(double) && !std::isfinite(totals.squaredDifferences + totals.squaredExpected))
      return std::nullopt;
    return totals;
  }

 private:
  ScanTotals scanSegment(Index segment, std::span<const Real> actual, std::span<const Real> expected) const {
    const double scale = scan_.model_.isStatistical ? computeSegmentScale(expected.data(), inverseColumns_.data(),
                                                                          std::ssize(expected), scan_.scales_)
                                                    : 0;
    // An overflowed scale must not excuse every error.
    scan_.segments_[segment].scale = std::isfinite(scale) ? scale : 1;
    ScanTotals totals = sumSegment<Real>(actual.data(), expected.data(), columns_.data(), std::ssize(expected),
                                         scan_.segments_[segment].scale, scan_.scales_, scan_.model_);
    const bool mayLoseDigits = isWideInteger(scan_.actual_.getType()) && isWideInteger(scan_.expected_.getType()) &&
                               std::ranges::any_of(expected, [](Real value) { return std::abs(value) >= 0x1p53; });
    if (totals.maxExcess > 0.999 || mayLoseDigits) markMismatches(segment, actual, expected, mayLoseDigits, totals);
    scan_.segments_[segment].maxExcess = totals.maxExcess;
    scan_.segments_[segment].maxDifference = totals.maxDifference;
    return totals;
  }

  void markMismatches(Index segment, std::span<const Real> actual, std::span<const Real> expected, bool mayLoseDigits,
                      ScanTotals& totals) const {
    const Index start = segment * scan_.scales_.segmentLength;
    const Index offsetInChunk = segment % scan_.segmentsPerChunk_ * scan_.scales_.segmentLength;
    std::vector<std::uint64_t>& words = scan_.mismatchBits_[segment / scan_.segmentsPerChunk_];
    words.resize(ceilDiv(scan_.chunkLength_, 64));
    const double segmentScale = scan_.segments_[segment].scale;
    const int shift = scan_.hasComplexValues() ? 1 : 0;
    for (Index i = 0; i < std::ssize(expected); ++i) {
      double difference = std::abs(double{actual[i]} - double{expected[i]});
      if (std::isnan(difference)) difference = computeDistance(actual[i], expected[i]);
      const ErrorLimit limit = scan_.computeLimit(std::abs(expected[i]), segmentScale * columns_[i]);
      if (mayLoseDigits) {
        difference = scan_.computeDifference(start + i);
        totals.maxDifference = std::max(totals.maxDifference, difference);
        totals.maxRelativeDifference = std::max(totals.maxRelativeDifference, difference / std::abs(expected[i]));
        totals.maxExcess = std::max(totals.maxExcess, limit.computeExcess(difference));
      }
      if (difference <= limit.getTotal()) continue;
      const auto bitIndex = static_cast<std::uint64_t>(offsetInChunk + i) >> shift;
      totals.mismatchCount += static_cast<Index>(~words[bitIndex / 64] >> bitIndex % 64 & 1);
      words[bitIndex / 64] |= std::uint64_t{1} << bitIndex % 64;
    }
  }

  DiffScan& scan_;
  std::vector<Real> columns_, inverseColumns_;
};

DiffScan::DiffScan(Tensor actual, Tensor expected, ValueScales scales, const RoundingModel& model,
                   const TaskContext& task)
    : actual_(std::move(actual)),
      expected_(std::move(expected)),
      actualComponents_(actual_.viewAsReal()),
      expectedComponents_(expected_.viewAsReal()),
      scales_(std::move(scales)),
      model_(model),
      componentCount_(isComplex(expected_.getType()) ? 2 : 1),
      segmentsPerChunk_(std::min(ceilDiv(1 << 18, scales_.segmentLength),
                                 ceilDiv(expectedComponents_.getElementCount(), scales_.segmentLength))),
      chunkLength_(segmentsPerChunk_ * scales_.segmentLength / componentCount_),
      segments_(ceilDiv(expectedComponents_.getElementCount(), scales_.segmentLength)),
      mismatchBits_(ceilDiv(std::ssize(segments_), segmentsPerChunk_)) {
  const bool usesFloat = fitsInFloat(actualComponents_.getType()) && fitsInFloat(expectedComponents_.getType()) &&
                         model_.noiseFloor > 1e-25 && model_.noiseFloor < 1e25 &&
                         (scales_.typical == 0 || scales_.typical > 1e-25);
  const ChunkScanner<float> floatScanner(*this);
  const ChunkScanner<double> doubleScanner(*this);
  std::vector<ScanTotals> chunkTotals(mismatchBits_.size());
  parallelFor(std::ssize(chunkTotals), [&](Index chunk) {
    task.throwIfStopped();
    const std::optional<ScanTotals> totals = usesFloat ? floatScanner.scanChunk(chunk) : std::nullopt;
    chunkTotals[chunk] = totals ? *totals : *doubleScanner.scanChunk(chunk);
  });
  for (const ScanTotals& totals : chunkTotals) addTotals(totals_, totals);
}

double DiffScan::computeRelativeError() const {
  return totals_.squaredDifferences == 0 ? 0 : std::sqrt(totals_.squaredDifferences / totals_.squaredExpected);
}

bool DiffScan::isRoundingElsewhere() const {
  const double count = std::max(1.0, totals_.nonzeroCount - static_cast<double>(totals_.mismatchCount));
  if (!model_.allowsMeanExcess(totals_.squaredExcess, static_cast<Index>(count))) return false;
  // Rounding a finer value to a coarser type is systematic where the values are nearly equal.
  const bool isRoundedOnce = totals_.maxExcess < 0.15 && actual_.getType() != expected_.getType();
  if (!model_.isStatistical || isRoundedOnce || totals_.weightedSquaredExpected == 0) return true;
  // Rounding applies no common factor, beyond that of a rounded constant.
  const double slope = totals_.weightedProducts / totals_.weightedSquaredExpected;
  const double standardError = std::sqrt(totals_.weightedSquaredDifferences / count / totals_.weightedSquaredExpected);
  return !(std::abs(slope) >
           model_.noise / 4 + model_.relative + model_.absolute / scales_.typical + 6 * standardError);
}

double DiffScan::computeDifference(Index index) const {
  if (isWideInteger(actual_.getType()) && isWideInteger(expected_.getType()))
    return static_cast<double>(std::abs(loadWideInteger(actual_, index) - loadWideInteger(expected_, index)));
  return computeDistance(getActual(index), getExpected(index));
}

bool DiffScan::visitMismatches(const std::function<bool(Index)>& visit, Index step) const {
  Index skipCount = step / 2;
  for (Index chunk = 0; chunk < std::ssize(mismatchBits_); ++chunk)
    for (Index wordIndex = 0; wordIndex < std::ssize(mismatchBits_[chunk]); ++wordIndex) {
      std::uint64_t word = mismatchBits_[chunk][wordIndex];
      if (const int bitCount = std::popcount(word); bitCount <= skipCount) {
        skipCount -= bitCount;
        continue;
      }
      for (; word != 0; word &= word - 1) {
        if (skipCount-- > 0) continue;
        if (!visit(chunk * chunkLength_ + wordIndex * 64 + std::countr_zero(word))) return false;
        skipCount = step - 1;
      }
    }
  return true;
}

std::vector<Index> DiffScan::findWorstElements(Index maxCount) const {
  using Rank = std::tuple<double, double, Index>;  // Negated excess and difference, and the index.
  const auto keepFirst = [&](std::vector<Rank>& ranks, const Rank& rank) {
    if (std::get<1>(rank) == 0 || (std::ssize(ranks) == maxCount && ranks.back() < rank)) return;
    ranks.insert(std::ranges::upper_bound(ranks, rank), rank);
    if (std::ssize(ranks) > maxCount) ranks.pop_back();
  };
  std::vector<Rank> worstSegments, worstElements;
  for (Index segment = 0; segment < std::ssize(segments_); ++segment)
    keepFirst(worstSegments, {-segments_[segment].maxExcess, -segments_[segment].maxDifference, segment});
  const Index length = scales_.segmentLength / componentCount_;
  for (const Rank& rank : worstSegments)
    for (Index index = std::get<2>(rank) * length;
         index < std::min((std::get<2>(rank) + 1) * length, getElementCount()); ++index) {
      const double difference = computeDifference(index);
      if (difference > 0) keepFirst(worstElements, {-getLimit(index).computeExcess(difference), -difference, index});
    }
  std::vector<Index> indices;
  for (const Rank& rank : worstElements) indices.push_back(std::get<2>(rank));
  return indices;
}

}  // namespace blascope

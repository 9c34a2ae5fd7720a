#include "engine/analysis/diff/value_scales.h"

#include <algorithm>
#include <cmath>

namespace blascope {
namespace {

Index chooseSegmentLength(Index rowLength, Index valueCount) {
  constexpr Index minRowLength = 16, maxRowLength = 1 << 16, mergedLength = 64, splitLength = 4096;
  if (rowLength > maxRowLength) return splitLength;
  return rowLength >= minRowLength ? rowLength : std::min(roundUp(mergedLength, rowLength), valueCount);
}

/// Evenly spaced segments. NaN pads a short last one.
std::vector<double> sampleSegments(const Tensor& values, Index segmentLength) {
  constexpr Index minSegmentCount = 16, targetValueCount = 1 << 16;
  const Index totalCount = ceilDiv(values.getElementCount(), segmentLength);
  const Index sampledCount = std::min(totalCount, std::max(minSegmentCount, targetValueCount / segmentLength));
  std::vector<double> sample(sampledCount * segmentLength, std::numeric_limits<double>::quiet_NaN());
  for (Index i = 0; i < sampledCount; ++i) {
    // The varying remainder keeps the sample from aligning with a period of the data.
    const Index start = (i * totalCount / sampledCount + i * i % (totalCount / sampledCount)) * segmentLength;
    const auto target =
        std::span(sample).subspan(i * segmentLength, std::min(segmentLength, values.getElementCount() - start));
    if (const auto segment = values.readValues(start, target); segment.data() != target.data())
      std::ranges::copy(segment, target.begin());
  }
  return sample;
}

/// A mask is a cluster of nearly equal large values, far from all others.
double findMaskLimit(const std::vector<double>& sample) {
  constexpr double none = std::numeric_limits<double>::max(), minNegativeMask = 9e3, minPositiveMask = 9e8;
  double extreme = 0;
  for (const double value : sample)
    if (std::abs(value) > std::abs(extreme) && std::isfinite(value)) extreme = value;
  if (extreme > -minNegativeMask && extreme < minPositiveMask) return none;
  const double limit = std::abs(extreme) / 64;
  const auto isInGap = [&](double value) {
    return std::abs(value) >= limit && value / extreme < 0.9 && std::isfinite(value);
  };
  const auto isData = [&](double value) { return value != 0 && std::abs(value) < limit; };
  return std::ranges::none_of(sample, isInGap) && std::ranges::any_of(sample, isData) ? limit : none;
}

/// The root mean square of the nonzero values, in units of `unit`.
struct SquareSum {
  double sum = 0;
  Index count = 0;

  void add(double square) { sum += square, ++count; }
  double getRoot() const { return count == 0 ? 0 : std::sqrt(sum / static_cast<double>(count)); }
};

/// Ignores the sums with no values. Returns 0 if fewer than `minCount` remain.
double computeQuantile(const std::vector<SquareSum>& sums, double fraction, Index minCount = 1) {
  std::vector<double> roots;
  for (const SquareSum& sum : sums)
    if (sum.count > 0) roots.push_back(sum.getRoot());
  if (std::ssize(roots) < minCount) return 0;
  const auto quantile = roots.begin() + static_cast<Index>(fraction * static_cast<double>(roots.size() - 1));
  std::ranges::nth_element(roots, quantile);
  return *quantile;
}

}  // namespace

ValueScales estimateValueScales(const Tensor& tensor) {
  const Tensor values = tensor.viewAsReal();
  const Index rowLength = tensor.getRank() < 2 ? 1 : tensor.getShape().back() * (isComplex(tensor.getType()) ? 2 : 1);
  const Index length = chooseSegmentLength(rowLength, values.getElementCount());
  const std::vector<double> sample = sampleSegments(values, length);
  ValueScales scales{
      .segmentLength = length, .maskLimit = findMaskLimit(sample), .segmentsAreRows = length == rowLength};
  double unit = 0;  // Keeps the squares from overflowing.
  for (const double value : sample)
    if (std::abs(value) < scales.maskLimit) unit = std::max(unit, std::abs(value));

  std::vector<SquareSum> columnSums(length), rowSums(sample.size() / length);
  for (Index row = 0; row < std::ssize(rowSums); ++row)
    for (Index column = 0; column < length; ++column)
      if (const double value = sample[row * length + column]; value != 0 && std::abs(value) < scales.maskLimit) {
        const double square = value / unit * (value / unit);
        columnSums[column].add(square);
        rowSums[row].add(square);
      }
  constexpr Index minQuantileCount = 32, minRowCount = 8;
  double typicalColumn = computeQuantile(columnSums, 0.75);
  // A few values can all be small by chance.
  if (std::ranges::fold_left(rowSums, Index{0}, [](Index sum, SquareSum row) { return sum + row.count; }) <
      minQuantileCount)
    typicalColumn = std::min(16 * typicalColumn, computeQuantile(columnSums, 1));
  scales.typical = unit * std::max(typicalColumn, computeQuantile(rowSums, 0.5, minRowCount));
  for (const SquareSum& column : columnSums) {
    const double scale = unit * std::max(column.getRoot(), typicalColumn);
    scales.columns.push_back(std::isnormal(scale) ? scale : 1);
  }
  if (!std::isnormal(scales.typical)) scales.typical = 0;
  return scales;
}

}  // namespace blascope

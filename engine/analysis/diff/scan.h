#pragma once

#include <algorithm>
#include <functional>

#include "engine/analysis/diff/rounding_model.h"
#include "engine/analysis/diff/value_scales.h"
#include "engine/core/base/task_context.h"
#include "engine/core/matrix/number.h"

namespace blascope {

/// How far an element may be from its expected value.
struct ErrorLimit {
  double storage = 0, noise = 0;

  double getTotal() const { return storage + noise; }
  double computeExcess(double difference) const { return std::max(difference - storage, 0.0) / noise; }
};

/// Statistics of the real components. The weight of a component is 1 / ErrorLimit::noise.
struct ScanTotals {
  Index mismatchCount = 0;  ///< Of elements.
  double nonzeroCount = 0;  ///< Of expected components that are finite, nonzero and no mask.
  double maxDifference = 0, maxRelativeDifference = 0;  ///< Infinite if only one side of an element is finite.
  double maxExcess = 0;
  double squaredDifferences = 0, squaredExpected = 0;  ///< Of the finite ones, in units of ValueScales::typical.
  /// Of the matching components.
  double squaredExcess = 0, weightedSquaredDifferences = 0, weightedSquaredExpected = 0, weightedProducts = 0;
};

/// Compares two tensors under a rounding model, in one pass over their bytes.
class DiffScan {
 public:
  /// Both tensors have the same nonzero element count, and both are real or both complex. Throws Cancelled.
  DiffScan(Tensor actual, Tensor expected, ValueScales scales, const RoundingModel& model, const TaskContext& task);

  const Tensor& getActualTensor() const { return actual_; }
  const Tensor& getExpectedTensor() const { return expected_; }
  const RoundingModel& getModel() const { return model_; }
  const ValueScales& getScales() const { return scales_; }
  const ScanTotals& getTotals() const { return totals_; }
  Index getElementCount() const { return expected_.getElementCount(); }
  Index getMismatchCount() const { return totals_.mismatchCount; }
  bool hasComplexValues() const { return componentCount_ == 2; }
  Index getNonzeroCount() const { return static_cast<Index>(totals_.nonzeroCount) / componentCount_; }
  /// ‖actual - expected‖ / ‖expected‖, over the finite elements.
  double computeRelativeError() const;

  /// True if no element mismatches, and the error as a whole is that of rounding.
  bool isMatch() const { return totals_.mismatchCount == 0 && isRoundingElsewhere(); }
  /// True if the error of the matching elements, as a whole, is that of rounding.
  bool isRoundingElsewhere() const;

  Complex getActual(Index index) const { return getElement(actualComponents_, index); }
  Complex getExpected(Index index) const { return getElement(expectedComponents_, index); }
  /// |actual - expected|: 0 for equal infinities and for two NaNs, and infinite if only one side is finite.
  double computeDifference(Index index) const;
  ErrorLimit getLimit(Index index) const { return getLimit(index, computeAbs(getExpected(index))); }
  /// `magnitude` is that of the expected element.
  ErrorLimit getLimit(Index index, double magnitude) const {
    const Index component = index * componentCount_, length = scales_.segmentLength;
    return computeLimit(magnitude, segments_[component / length].scale * scales_.columns[component % length]);
  }
  bool isMismatch(Index index) const {
    const std::vector<std::uint64_t>& words = mismatchBits_[index / chunkLength_];
    return !words.empty() && (words[index % chunkLength_ / 64] >> index % chunkLength_ % 64 & 1) != 0;
  }

  /// Calls `visit` with every `step`th mismatching index, in order, until it returns false. Returns false if it did.
  bool visitMismatches(const std::function<bool(Index)>& visit, Index step = 1) const;
  /// The indices with the largest error for their tolerance, worst first. Equal elements are left out.
  std::vector<Index> findWorstElements(Index maxCount) const;

 private:
  struct Segment {
    double scale = 0;  ///< Multiplies ValueScales::columns.
    double maxExcess = 0, maxDifference = 0;
  };
  template <class Real>
  class ChunkScanner;

  Complex getElement(const Tensor& components, Index index) const {
    if (componentCount_ == 1) return components.getValue(index);
    return {components.getValue(2 * index), components.getValue(2 * index + 1)};
  }
  ErrorLimit computeLimit(double magnitude, double scale) const {
    if (!std::isfinite(magnitude)) magnitude = 0;
    return {model_.computeStorageError(magnitude), model_.noise * std::max(magnitude, scale) + model_.noiseFloor};
  }

  Tensor actual_, expected_, actualComponents_, expectedComponents_;
  ValueScales scales_;
  RoundingModel model_;
  Index componentCount_, segmentsPerChunk_, chunkLength_;
  std::vector<Segment> segments_;
  std::vector<std::vector<std::uint64_t>> mismatchBits_;  ///< By chunk; empty for one with no mismatch.
  ScanTotals totals_;
};

/// |left - right|, as DiffScan::computeDifference() defines it.
inline double computeDistance(Complex left, Complex right) {
  const auto subtract = [](double first, double second) {
    if (first == second || (std::isnan(first) && std::isnan(second))) return 0.0;
    return std::isnan(first - second) ? std::numeric_limits<double>::infinity() : first - second;
  };
  const double real = subtract(left.real(), right.real()), imaginary = subtract(left.imag(), right.imag());
  return imaginary == 0 ? std::abs(real) : std::hypot(real, imaginary);
}

}  // namespace blascope

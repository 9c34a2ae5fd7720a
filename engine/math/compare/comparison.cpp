#include "engine/math/compare/comparison.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "engine/core/matrix/tiling.h"
#include "engine/core/matrix/transfer.h"

namespace blascope {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

struct Counters {
  Index mismatchCount = 0, modelMismatchCount = 0, unwrittenCount = 0, notCopiedCount = 0, nonFiniteCount = 0;
  double scaledSquares = 0, maxDifference = 0;
  ElementStatusPyramid::WorstElement worst{{}, element_status::unstored};
  std::vector<Index> mismatchBatchIndices;
};

template <class T>
class TileComparer {
 public:
  TileComparer(const Comparison& comparison, const CompareRules& rules, const Rect& rect, const TaskContext& task)
      : comparison_(comparison),
        rules_(rules),
        view_(comparison.result.view),
        rect_(rect),
        task_(task),
        elementCount_(rect.getElementCount()),
        reference_(elementCount_),
        actual_(elementCount_),
        difference_(elementCount_),
        excess_(elementCount_),
        modelExcess_(rules.model ? elementCount_ : 0) {}

  void run(ElementStatus* statuses, Counters& counters) {
    gatherTile(comparison_.reference, rect_, reference_.data());
    const bool hasModelMismatch = rules_.model && checkModel(*rules_.model);
    const bool hasExcess = checkResult(hasModelMismatch, counters);
    const bool isFullyStored = view_.stored.coversRect(rect_) && !comparison_.initializedBytes &&
                               !rules_.skipsUnwritten && rules_.copiedBytes == Band::unbounded;
    const Index rowCount = comparison_.reference.getShape().rows;
    const Index previousMismatchCount = counters.mismatchCount;
    for (Index j = 0; j < rect_.cols; ++j) {
      ElementStatus* column =
          statuses + (rect_.batchIndex * comparison_.reference.getShape().cols + rect_.col + j) * rowCount + rect_.row;
      if (isFullyStored && !hasExcess && !hasModelMismatch) {
        std::fill_n(column, rect_.rows, element_status::match);
        continue;
      }
      for (Index i = 0; i < rect_.rows; ++i) {
        const ElementIndex element{rect_.batchIndex, rect_.row + i, rect_.col + j};
        const Index index = j * rect_.rows + i;
        const bool isModelMismatch = hasModelMismatch && modelExcess_[index] > 0;
        const bool isMismatch = isModelMismatch || excess_[index] > 0;
        const bool isFastPath = isFullyStored && rules_.written == nullptr && difference_[index] < infinity;
        column[i] = isFastPath
                        ? (isMismatch ? element_status::fromDifference(difference_[index]) : element_status::match)
                        : classifyElement(element, index, isMismatch, counters);
        counters.mismatchCount += element_status::isMismatch(column[i]) ? 1 : 0;
        counters.modelMismatchCount += isModelMismatch && element_status::isMismatch(column[i]) ? 1 : 0;
        if (column[i] > counters.worst.status) counters.worst = {element, column[i]};
      }
    }
    if (counters.mismatchCount > previousMismatchCount &&
        (counters.mismatchBatchIndices.empty() || counters.mismatchBatchIndices.back() != rect_.batchIndex))
      counters.mismatchBatchIndices.push_back(rect_.batchIndex);
  }

 private:
  /// Computes the differences from the reference, infinite if only one side is finite. Returns the maximum.
  double computeDifferences(const Matrix& matrix) {
    gatherTile(matrix, rect_, actual_.data());
    const T* reference = reference_.data();
    const T* actual = actual_.data();
    double* difference = difference_.data();
    double sum = 0;
    double maxDifference = 0;
#pragma omp simd reduction(+ : sum) reduction(max : maxDifference)
    for (Index i = 0; i < elementCount_; ++i) {
      difference[i] = computeAbs(actual[i] - reference[i]);
      sum += difference[i];
      maxDifference = maxDifference > difference[i] ? maxDifference : difference[i];
    }
    if (std::isfinite(sum)) return maxDifference;
    for (Index i = 0; i < elementCount_; ++i)
      if (!std::isfinite(difference[i])) difference[i] = areEqualNonFinite(reference[i], actual[i]) ? 0 : infinity;
    return *std::max_element(difference, difference + elementCount_);
  }

  /// Writes to `excess` the error beyond `tolerance`, and returns whether there is any.
  bool computeExcess(const Tolerance& tolerance, double* excess) {
    const T* reference = reference_.data();
    const double* difference = difference_.data();
    const double floor = tolerance.floor;
    const double relative = tolerance.relative;
    const double factor = tolerance.factor;
    const double cap = tolerance.cap;
    double minExcess = infinity;
    double maxExcess = 0;
#pragma omp simd reduction(min : minExcess) reduction(max : maxExcess)
    for (Index i = 0; i < elementCount_; ++i) {
      const double absoluteValue = computeAbs(reference[i]);
      const double size = absoluteValue < infinity ? absoluteValue : 0;
      const double remainder = difference[i] - floor - relative * size;
      const double cappedExcess = difference[i] - floor > (cap > size / 4 ? cap : size / 4) ? infinity : remainder;
      excess[i] =
          cappedExcess > factor * size ? cappedExcess : 0;  // |reference| is the cheapest lower bound of the magnitude.
      const double positiveExcess = excess[i] > 0 ? excess[i] : infinity;
      minExcess = minExcess < positiveExcess ? minExcess : positiveExcess;
      maxExcess = maxExcess > excess[i] ? maxExcess : excess[i];
    }
    if (minExcess == infinity || !tolerance.magnitude || factor == 0) return maxExcess > 0;
    return tolerance.magnitude->clearWithinTolerance(rect_, factor, excess, task_);
  }

  bool checkModel(const Matrix& model) {
    return computeDifferences(model) > 0 && computeExcess(rules_.modelTolerance, modelExcess_.data());
  }

  bool checkResult(bool hasModelMismatch, Counters& counters) {
    computeDifferences(comparison_.result);
    for (Index i = 0; rules_.skipsUnwritten && i < elementCount_; ++i)
      if (isSkipped({rect_.batchIndex, rect_.row + i % rect_.rows, rect_.col + i / rect_.rows})) difference_[i] = 0;
    const double peak = comparison_.range.getMaxAbs();
    const double scale = peak > 1e-300 ? 1 / peak : 1;
    const double* difference = difference_.data();
    double sumOfSquares = 0;
    double maxDifference = 0;
#pragma omp simd reduction(+ : sumOfSquares) reduction(max : maxDifference)
    for (Index i = 0; i < elementCount_; ++i) {
      const double finiteDifference = difference[i] < infinity ? difference[i] : 0;
      sumOfSquares += finiteDifference * scale * (finiteDifference * scale);
      maxDifference = maxDifference > finiteDifference ? maxDifference : finiteDifference;
    }
    counters.scaledSquares += sumOfSquares;
    counters.maxDifference = std::max(counters.maxDifference, maxDifference);
    if (!hasModelMismatch) return computeExcess(rules_.rounding, excess_.data());
    // Skip the product of magnitudes for elements that already mismatch.
    const ScratchBuffer<double> savedDifferences(elementCount_);
    std::copy_n(difference, elementCount_, savedDifferences.data());
    for (Index i = 0; i < elementCount_; ++i) difference_[i] = modelExcess_[i] > 0 ? 0 : savedDifferences[i];
    const bool hasExcess = computeExcess(rules_.rounding, excess_.data());
    std::copy_n(savedDifferences.data(), elementCount_, difference_.data());
    return hasExcess;
  }

  bool isSkipped(const ElementIndex& element) const {
    return !view_.isStored(element.row, element.col) ||
           (rules_.skipsUnwritten && !rules_.written->contains(view_.getAddress(element)));
  }

  ElementStatus classifyElement(const ElementIndex& element, Index index, bool isMismatch, Counters& counters) const {
    if (isSkipped(element)) return element_status::unstored;
    const Index address = view_.getAddress(element);
    if (address + getElementSize(view_.type) > rules_.copiedBytes)
      return ++counters.notCopiedCount, element_status::notCopied;
    if (!isMismatch && !(comparison_.initializedBytes && !comparison_.initializedBytes->contains(address)))
      return element_status::match;
    if (rules_.written != nullptr && !rules_.written->contains(address))
      return ++counters.unwrittenCount, element_status::unwritten;
    if (isFinite(actual_[index])) return element_status::fromDifference(difference_[index]);
    ++counters.nonFiniteCount;
    return isNan(actual_[index]) ? rules_.nanStatus : element_status::infinite;
  }

  const Comparison& comparison_;
  const CompareRules& rules_;
  const View& view_;
  const Rect rect_;
  const TaskContext& task_;
  const Index elementCount_;
  ScratchBuffer<T> reference_, actual_;
  ScratchBuffer<double> difference_, excess_, modelExcess_;
};

}  // namespace

bool Comparison::hasNoValue(const ElementIndex& element) const {
  const ElementStatus status = statuses.at(element);
  return status == element_status::unstored || status == element_status::notCopied || !result.bytes ||
         (initializedBytes && !initializedBytes->contains(result.view.getAddress(element)));
}

void compareElements(Comparison& comparison, const CompareRules& rules, const TaskContext& task) {
  const Shape shape = comparison.reference.getShape();
  const auto statuses = HostBuffer::allocate(shape.getElementCount() * Index{sizeof(ElementStatus)});
  const Tiling tiling(shape);
  std::vector<Counters> taskCounters(tiling.getTaskCount());
  const bool hasComplexType = isComplex(comparison.reference.view.type) || isComplex(comparison.result.view.type);
  dispatchTileType(hasComplexType, [&]<class T>(T) {
    tiling.forEachTile(task, [&](const Rect& rect, Index taskIndex) {
      Counters counters = std::move(taskCounters[taskIndex]);  // A local copy avoids false sharing.
      TileComparer<T>(comparison, rules, rect, task).run(statuses->as<ElementStatus>(), counters);
      taskCounters[taskIndex] = std::move(counters);
    });
  });

  Counters total;
  std::set<Index> batchIndices;
  for (const Counters& counters : taskCounters) {
    total.scaledSquares += counters.scaledSquares;
    total.maxDifference = std::max(total.maxDifference, counters.maxDifference);
    if (counters.worst.status > total.worst.status) total.worst = counters.worst;
    batchIndices.insert_range(counters.mismatchBatchIndices);
  }
  const auto sumCounts = [&](Index Counters::* count) {
    return std::ranges::fold_left(taskCounters | std::views::transform(count), Index{0}, std::plus());
  };
  const View& view = comparison.result.view;
  comparison.elementCount = rules.skipsUnwritten
                                ? rules.written->computeCoverage(view).insideBytes / getElementSize(view.type)
                                : view.countStoredElements();
  comparison.mismatchCount = sumCounts(&Counters::mismatchCount);
  comparison.modelMismatchCount = sumCounts(&Counters::modelMismatchCount);
  comparison.unwrittenCount = sumCounts(&Counters::unwrittenCount);
  comparison.notCopiedCount = sumCounts(&Counters::notCopiedCount);
  comparison.nonFiniteCount = sumCounts(&Counters::nonFiniteCount);
  comparison.mismatchBatchIndices.assign_range(batchIndices);
  comparison.worstElement = total.worst.element;
  comparison.maxDifference = total.maxDifference;
  const ValueRange& range = comparison.range;
  const double scaledNorm = range.getMaxAbs() > 1e-300 ? range.rootMeanSquare / range.getMaxAbs() *
                                                             std::sqrt(static_cast<double>(comparison.elementCount))
                                                       : 0;
  comparison.relativeError = total.scaledSquares == 0 ? 0 : std::sqrt(total.scaledSquares) / scaledNorm;
  comparison.isMatch = comparison.mismatchCount == 0;
  const bool needsStatuses = !comparison.isMatch || !view.isFullyStored() || rules.skipsUnwritten;
  comparison.statuses = ElementStatusPyramid(shape, needsStatuses ? statuses : nullptr, !comparison.isMatch, task);
}

}  // namespace blascope

#include "engine/math/reference/magnitude.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/core/base/transform.h"
#include "engine/core/matrix/number.h"
#include "engine/core/matrix/tiling.h"
#include "engine/core/matrix/transfer.h"
#include "engine/math/expression/matrix_function.h"
#include "engine/math/reference/error_propagation.h"

namespace blascope {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

std::vector<Shape> getShapes(const std::vector<Matrix>& symbols) {
  return transformToVector(symbols, &Matrix::getShape);
}

double computeFormulaBound(const Formula& formula, const std::vector<Matrix>& symbols, const TaskContext& task) {
  if (formula.op == Formula::Op::symbol) return computeValueRange(symbols[formula.symbol], task).getMaxAbs();
  if (formula.isNumber()) return std::abs(formula.value);
  if (formula.isSolve() || isNonlinear(formula) || isAlgorithm(formula)) return infinity;
  if (formula.op == Formula::Op::identity) return 1;
  const auto computeArgumentBound = [&](int index) { return computeFormulaBound(formula.args[index], symbols, task); };
  if (formula.op == Formula::Op::add) return computeArgumentBound(0) + computeArgumentBound(1);
  const Index termCount = std::max<Index>(1, countNodeTerms(formula, getShapes(symbols)));
  return static_cast<double>(termCount) * computeArgumentBound(0) *
         (formula.args.size() == 2 ? computeArgumentBound(1) : 1);
}

struct PartialRange {
  double minimum = infinity, maximum = -infinity;
  long double sumOfSquares = 0;
  Index count = 0, nonFiniteCount = 0;
  ElementIndex firstNonFinite{.batchIndex = std::numeric_limits<Index>::max()};

  void merge(const PartialRange& other) {
    *this = {std::min(minimum, other.minimum),      std::max(maximum, other.maximum),
             sumOfSquares + other.sumOfSquares,     count + other.count,
             nonFiniteCount + other.nonFiniteCount, std::min(firstNonFinite, other.firstNonFinite)};
  }
};

/// `values` holds `rect` of a matrix, or of its transpose.
PartialRange computeTileRange(const double* values, const Rect& rect, bool isTransposed) {
  const Index count = rect.getElementCount();
  double minimum = infinity;
  double maximum = -infinity;
  double sumOfSquares = 0;
#pragma omp simd reduction(min : minimum) reduction(max : maximum) reduction(+ : sumOfSquares)
  for (Index i = 0; i < count; ++i) {
    minimum = minimum < values[i] ? minimum : values[i];
    maximum = maximum > values[i] ? maximum : values[i];
    sumOfSquares += values[i] * values[i];
  }
  if (sumOfSquares > 1e-250 && sumOfSquares < 1e250) return {minimum, maximum, sumOfSquares, count};
  PartialRange range;
  for (Index col = rect.col; col < rect.col + rect.cols; ++col)
    for (Index row = rect.row; row < rect.row + rect.rows; ++row) {
      if (const double value = *values++; std::isfinite(value)) {
        range.minimum = std::min(range.minimum, value);
        range.maximum = std::max(range.maximum, value);
        range.sumOfSquares += static_cast<long double>(value) * value;
        ++range.count;
      } else {
        const ElementIndex element{rect.batchIndex, isTransposed ? col : row, isTransposed ? row : col};
        range.firstNonFinite = std::min(range.firstNonFinite, element);
      }
    }
  range.nonFiniteCount = count - range.count;
  return range;
}

}  // namespace

ValueRange computeValueRange(const Matrix& source, const TaskContext& task) {
  if (!source.bytes) return {};
  const bool isTransposed = source.view.isRowMajorLike();
  const Matrix matrix = isTransposed ? source.getTransposed() : source;
  const Tiling tiling(matrix.getShape(), matrix.view.getNonzeroBand());
  std::vector<PartialRange> partials(tiling.getTaskCount());
  tiling.forEachTile(task, [&](const Rect& rect, Index taskIndex) {
    const ScratchBuffer<double> values(rect.getElementCount());
    if (isComplex(matrix.view.type)) {
      const ScratchBuffer<Complex> complexValues(rect.getElementCount());
      gatherTile(matrix, rect, complexValues.data());
      for (Index i = 0; i < rect.getElementCount(); ++i) values[i] = computeAbs(complexValues[i]);
    } else {
      gatherTile(matrix, rect, values.data());
    }
    partials[taskIndex].merge(computeTileRange(values.data(), rect, isTransposed));
  });
  PartialRange total;
  for (const PartialRange& partial : partials) total.merge(partial);
  if (total.count == 0) return {.nonFiniteCount = total.nonFiniteCount, .firstNonFinite = total.firstNonFinite};
  return {total.minimum, total.maximum, static_cast<double>(std::sqrt(total.sumOfSquares / total.count)),
          total.nonFiniteCount, total.firstNonFinite};
}

Index countSummedTerms(const Formula& formula, std::span<const Shape> shapes) {
  Index maxTermCount = 0;
  for (const Formula& arg : formula.args) maxTermCount = std::max(maxTermCount, countSummedTerms(arg, shapes));
  return maxTermCount + countNodeTerms(formula, shapes);
}

Magnitude::Magnitude(const Formula& formula, std::vector<Matrix> symbols, const Matrix& value)
    : symbols_(std::move(symbols)), sourceFormula_(formula) {
  symbols_.push_back(value);
  formula_ =
      makeMagnitudeFormula(formula, getShapes(symbols_), Formula::fromSymbol(static_cast<int>(symbols_.size()) - 1));
}

const Expression& Magnitude::getExpression(const TaskContext& task) const {
  const std::lock_guard lock(mutex_);
  if (!expression_) expression_.emplace(formula_, symbols_, task);
  return *expression_;
}

double Magnitude::getUpperBound(const TaskContext& task) const {
  const std::lock_guard lock(mutex_);
  if (!upperBound_) upperBound_ = computeFormulaBound(formula_, symbols_, task);
  return *upperBound_;
}

double Magnitude::evaluateElement(const ElementIndex& element, const TaskContext& task) const {
  return getExpression(task).evaluateElement(element, task).real();
}

bool Magnitude::clearWithinTolerance(const Rect& rect, double factor, double* excess, const TaskContext& task) const {
  const Index elementCount = rect.getElementCount();
  const Expression& magnitudes = getExpression(task);
  const ScratchBuffer<double> partial(elementCount);
  // A partial sum of positive values is a lower bound of the sum, and getUpperBound() is an upper bound.
  for (Index limit = 8;; limit *= 8) {
    // A band's few terms need not be among the first.
    magnitudes.evaluateTile(rect, partial.data(), task, limit < magnitudes.getSumLength() ? limit : Band::unbounded);
    double minExcess = infinity;
    for (Index i = 0; i < elementCount; ++i) {
      if (excess[i] <= 0) continue;
      if (excess[i] <= factor * partial[i] && std::isfinite(partial[i]))
        excess[i] = 0;
      else
        minExcess = std::min(minExcess, excess[i]);
    }
    if (minExcess == infinity)
      return std::any_of(excess, excess + elementCount, [](double remainder) { return remainder > 0; });
    if (limit >= magnitudes.getSumLength() || (limit >= 64 && minExcess > factor * getUpperBound(task))) return true;
  }
}

}  // namespace blascope

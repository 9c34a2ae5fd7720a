#include "engine/math/compare/policy.h"

#include <algorithm>
#include <random>
#include <ranges>

#include "engine/core/base/parallel.h"
#include "engine/core/base/transform.h"
#include "engine/core/matrix/tiling.h"
#include "engine/math/compare/factorization_residual.h"

namespace blascope {
namespace {

/// Every stored, finite element of a small output, or a fixed random sample of a large one.
std::vector<ErrorSample> sampleErrors(const Comparison& output) {
  constexpr Index maxSampleCount = 1024;
  const Shape& shape = output.reference.getShape();
  const Index count = std::min(shape.getElementCount(), maxSampleCount);
  std::mt19937_64 generator(static_cast<std::uint64_t>(shape.getElementCount()));
  std::vector<ErrorSample> samples;
  for (Index i = 0; i < count; ++i) {
    const Index index =
        count == shape.getElementCount() ? i : static_cast<Index>(generator() >> 1) % shape.getElementCount();
    const ElementIndex element{index / shape.cols / shape.rows, index / shape.cols % shape.rows, index % shape.cols};
    if (!output.result.view.isStored(element.row, element.col)) continue;
    const Complex expected = output.reference.at(element);
    if (const Complex error = output.result.at(element) - expected; isFinite(error))
      samples.push_back({element, expected, error});
  }
  return samples;
}

/// True if `formula` is a solve, and the backward error of `result` is within `factor`.
bool isResidualSmall(const Formula& formula, std::vector<Matrix> symbols, const Matrix& result, double factor,
                     const TaskContext& task) {
  using enum Formula::Op;
  // Undoes the solves one by one: X = A \ B becomes A*X against B.
  Formula lhs = Formula::fromSymbol(static_cast<int>(symbols.size()));
  symbols.push_back(result);
  const Formula* rhs = &formula;
  bool isLeftSolve = true;
  while (rhs->isSolve() || (rhs->op == product && rhs->args[0].isNumber() && rhs->args[1].isSolve())) {
    isLeftSolve = rhs->op != solveRight;
    const Formula& matrix = rhs->args[isLeftSolve ? 0 : 1];
    lhs = rhs->op == product ? Formula::makeNode(solveRight, lhs, matrix) : (isLeftSolve ? matrix * lhs : lhs * matrix);
    rhs = &rhs->args[isLeftSolve ? 1 : 0];
  }
  if (rhs == &formula) return false;
  const Formula residual = lhs + Formula::fromNumber(-1) * *rhs;
  const auto makePeakFormula = [&](const Formula& value) {
    return Formula::makeNode(columnMax, isLeftSolve ? value : Formula::makeNode(transpose, value));
  };
  const Formula excess =
      makePeakFormula(Formula::makeNode(abs, residual)) +
      Formula::fromNumber(-4 * factor) * makePeakFormula(Magnitude(residual, symbols, {}).getFormula());
  return computeValueRange(evaluateFormula(excess, symbols, task), task).maximum <= 0;
}

/// True if `formula` is an argmax or argmin of rounded values, such as |re| + |im|, and each index in the result is
/// extremal up to that rounding. Equal values stay equal when rounded, so a tie must still give the first index.
bool isNearTie(const Formula& formula, const std::vector<Matrix>& symbols, const Comparison& indices,
               const TaskContext& task) {
  const bool hasIndexBase = formula.op == Formula::Op::add && formula.args[1].isNumber();
  const Formula& reduction = hasIndexBase ? formula.args[0] : formula;
  if (!reduction.isIndexReduction() || !indices.result.getShape().isScalar()) return false;
  const Formula& key = reduction.args[0];
  bool isRounded = countSummedTerms(key, transformToVector(symbols, &Matrix::getShape)) > 0;
  double roundoff = 0;
  forEachNode(key, [&](const Formula& node) {
    if (node.symbol >= 0) roundoff = std::max(roundoff, getTraits(symbols[node.symbol].view.type).roundoff);
    if (node.op == Formula::Op::abs && node.args[0].symbol >= 0)
      isRounded = isRounded || isComplex(symbols[node.args[0].symbol].view.type);
  });
  if (!isRounded) return false;
  const double relativeLimit = 4 * std::min(roundoff, getTraits(ElementType::f32).roundoff);
  const Expression keys(key, symbols, task);
  const Shape shape = keys.getShape();
  return std::ranges::all_of(indices.mismatchBatchIndices, [&](Index batchIndex) {
    const auto getKey = [&](const Matrix& matrix) -> double {
      const Complex value = matrix.at({batchIndex}) - (hasIndexBase ? formula.args[1].value : 0);
      if (value != std::abs(std::round(value.real())) || value.real() >= static_cast<double>(shape.rows * shape.cols))
        return std::numeric_limits<double>::quiet_NaN();
      const auto index = static_cast<Index>(value.real());
      return keys.evaluateElement({batchIndex, index / shape.cols, index % shape.cols}, task).real();
    };
    const double best = getKey(indices.reference);
    const double difference = std::abs(getKey(indices.result) - best);
    return difference > 0 && difference / std::abs(best) <= relativeLimit;
  });
}

}  // namespace

void compareArrays(Comparison& comparison, CompareRules rules, const TaskContext& task) {
  const Tolerance tolerance = comparison.tolerance = rules.rounding;
  const auto applyLimit = [&](double limit) {
    comparison.tolerance = rules.rounding = {.floor = limit};
    compareElements(comparison, rules, task);
  };
  comparison.excessError.reset();
  compareElements(comparison, rules, task);
  // Rounding explains none of these.
  if (comparison.modelMismatchCount + comparison.nonFiniteCount + comparison.unwrittenCount +
          comparison.notCopiedCount >
      0)
    return;

  const Magnitude* magnitude = tolerance.magnitude.get();
  if (magnitude != nullptr && !comparison.isMatch &&
      (isNearTie(magnitude->getSourceFormula(), magnitude->getSymbols(), comparison, task) ||
       isValidFactorization(magnitude->getSourceFormula(), magnitude->getSymbols(), comparison, task))) {
    applyLimit(comparison.maxDifference);
    comparison.relativeError = 0;  // The distance between two valid results is no measure of error.
    return;
  }
  const bool isInaccurate = comparison.exceedsRelativeErrorLimit() && !tolerance.allowsIllConditioning;
  if (isInaccurate && rules.limitsRelativeError) comparison.isMatch = false;
  if (magnitude != nullptr && anyNode(magnitude->getSourceFormula(), &Formula::isSolve)) {
    if (comparison.mismatchCount > 0 && !isInaccurate &&
        isResidualSmall(magnitude->getSourceFormula(), magnitude->getSymbols(), comparison.result,
                        tolerance.factor + tolerance.relative, task))
      applyLimit(comparison.maxDifference);  // The matrix's condition number explains every difference.
  } else if (comparison.relativeError > std::min(tolerance.bias, maxRelativeError)) {
    comparison.excessError = findExcessError(sampleErrors(comparison), tolerance, task);
    if (comparison.excessError && comparison.isMatch) applyLimit(comparison.excessError->limit);
  }
}

Comparison compareWithFormula(const Formula& formula, const std::vector<Matrix>& inputs, const Matrix& result,
                              Tolerance tolerance, const TaskContext& task) {
  Comparison comparison{
      .reference = Expression(formula, inputs, task).toMatrix(result.getShape(), task, result.view.stored),
      .result = result};
  comparison.range = computeValueRange(comparison.reference, task);
  tolerance.bindFormula(formula, inputs, comparison.reference, comparison.range, task);
  // findExcessError() has the same limit, and yields mismatched elements.
  compareArrays(comparison, {.rounding = std::move(tolerance), .limitsRelativeError = false}, task);
  return comparison;
}

Comparison compareSampledElements(const Formula& formula, const std::vector<Matrix>& inputs, const Matrix& result,
                                  Tolerance tolerance, const TaskContext& task) {
  const Expression reference(formula, inputs, task);
  const Tiling tiling(result.getShape(), result.view.stored);
  std::vector<std::vector<ErrorSample>> taskSamples(tiling.getTaskCount());
  std::atomic<Index> elementCount = 0, mismatchCount = 0;
  tiling.forEachTile(task, [&](const Rect& tile, Index taskIndex) {
    std::minstd_rand rng(1 + tile.batchIndex + tile.row * 7919 + tile.col * 104729);
    const auto randomBelow = [&](Index count) { return static_cast<Index>(rng()) % count; };
    const ElementIndex element{tile.batchIndex, tile.row + randomBelow(tile.rows), tile.col + randomBelow(tile.cols)};
    if (!result.view.isStored(element.row, element.col)) return;
    ++elementCount;
    const Complex expected = reference.evaluateElement(element, task), actual = result.at(element);
    if (isFinite(actual - expected))
      taskSamples[taskIndex].push_back({element, expected, actual - expected});
    else if (!(reference.isComplex() ? areEqualNonFinite(expected, actual)
                                     : areEqualNonFinite(expected.real(), actual.real())))
      ++mismatchCount;
  });
  std::vector<ErrorSample> samples(std::from_range, taskSamples | std::views::join);
  const Matrix values =
      Matrix::fromValues({1, std::ssize(samples), 1}, transformToVector(samples, &ErrorSample::expected));
  tolerance.bindFormula(formula, inputs, {}, computeValueRange(values, task), task);
  parallelFor(std::ssize(samples), [&](Index index) {
    const auto& [element, expected, error] = samples[index];
    // |expected| is the cheapest lower bound of the magnitude.
    if (std::abs(error) > tolerance.computeLimit(expected, std::abs(expected)) &&
        !(std::abs(error) <= tolerance.computeLimit(expected, tolerance.getMagnitude(element, expected, task))))
      ++mismatchCount;
  });
  Comparison comparison{.elementCount = elementCount, .mismatchCount = mismatchCount};
  if (mismatchCount == 0) comparison.excessError = findExcessError(std::move(samples), tolerance, task);
  comparison.isMatch = mismatchCount == 0 && !comparison.excessError;
  return comparison;
}

}  // namespace blascope

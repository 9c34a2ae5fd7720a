#include "engine/analysis/check/observed.h"

#include <algorithm>

#include "engine/core/matrix/number.h"

namespace blascope {

Matrix makeObservedMatrix(const Values& observed, const View& view) {
  Matrix matrix = observed.matrix.getShape() == view.shape ? observed.matrix : observed.matrix.getTransposed();
  matrix.view.stored = view.stored;
  return matrix;
}

Tolerance computePrintTolerance(const Values& observed) {
  constexpr Index maxInspectedCount = 4096;
  if (observed.isExact || observed.printTolerance > 0) return {.floor = observed.printTolerance};
  // The longest number shows how many decimals, or how many digits, the program printed.
  int decimals = 0;
  int digits = 4;
  bool hasNonzero = false;
  const Shape& shape = observed.matrix.getShape();
  for (Index i = 0; i < std::min(shape.getElementCount(), maxInspectedCount); ++i) {
    const Complex value =
        observed.matrix.at({i / shape.cols / shape.rows, i / shape.cols % shape.rows, i % shape.cols});
    for (const double component : {value.real(), value.imag()}) {
      if (!std::isfinite(component) || component == 0) continue;
      hasNonzero = true;
      int digitCount = 1;
      while (digitCount < 17 && parseNumber(formatRounded(component, digitCount)) != component) ++digitCount;
      digits = std::max(digits, digitCount);
      decimals = std::max(decimals, digitCount - 1 - static_cast<int>(std::floor(std::log10(std::abs(component)))));
    }
  }
  if (!hasNonzero) decimals = 6;  // Zeros show no precision, so assume printf's default.
  const double componentFactor = isComplex(observed.matrix.view.type) ? std::sqrt(2.0) : 1;
  return {.relative = 5 * std::pow(10.0, -digits), .floor = componentFactor * 0.5 * std::pow(10.0, -decimals)};
}

bool resemblesRounding(const Comparison& output, Tolerance tolerance, const TaskContext& task) {
  if (tolerance.factor == 0) return false;                                 // Integer arithmetic is exact.
  const double inputRoundoff = 2 * getTraits(ElementType::bf16).roundoff;  // Both factors rounded to bf16.
  // Rounding affects all elements, so an isolated error has another cause.
  const bool isDistributed = output.maxDifference <= 16 * output.relativeError * output.range.rootMeanSquare;
  if (output.relativeError <= inputRoundoff && isDistributed)
    tolerance.factor += inputRoundoff;
  else if (output.excessError && (output.excessError->scale || output.excessError->offset))
    return false;
  tolerance.cap = std::numeric_limits<double>::infinity();
  Comparison relaxedComparison = output;
  compareElements(relaxedComparison, {tolerance}, task);
  return relaxedComparison.mismatchCount == 0;
}

}  // namespace blascope

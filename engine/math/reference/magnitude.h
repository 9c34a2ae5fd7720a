#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "engine/math/reference/evaluate.h"

namespace blascope {

/// The range of the finite values, or of their absolute values if they are complex.
struct ValueRange {
  double minimum = 0, maximum = 0;
  double rootMeanSquare = 0;
  Index nonFiniteCount = 0;
  ElementIndex firstNonFinite;  ///< In row-major order.

  double getMaxAbs() const { return std::max(-minimum, maximum); }
};
ValueRange computeValueRange(const Matrix& matrix, const TaskContext& task = {});

/// The number of terms in the longest chain of sums in `formula`.
Index countSummedTerms(const Formula& formula, std::span<const Shape> shapes);

/// The scale of rounding errors: a formula's value with every sign made positive, such as Σ|a||b|. That is a second
/// product, so cheaper bounds of it are used for elements where they suffice. Thread-safe.
class Magnitude {
 public:
  /// `value` is the result of `formula`.
  Magnitude(const Formula& formula, std::vector<Matrix> symbols, const Matrix& value);

  const Formula& getFormula() const { return formula_; }
  /// The formula that was passed to the constructor, and the matrices that both formulas read.
  const Formula& getSourceFormula() const { return sourceFormula_; }
  const std::vector<Matrix>& getSymbols() const { return symbols_; }
  double evaluateElement(const ElementIndex& element, const TaskContext& task) const;

  /// Clears each `excess` that is at most `factor` × magnitude, and returns whether any remains.
  bool clearWithinTolerance(const Rect& rect, double factor, double* excess, const TaskContext& task) const;

 private:
  const Expression& getExpression(const TaskContext& task) const;
  double getUpperBound(const TaskContext& task) const;

  std::vector<Matrix> symbols_;
  Formula sourceFormula_, formula_;
  mutable std::mutex mutex_;
  mutable std::optional<Expression> expression_;
  mutable std::optional<double> upperBound_;
};

}  // namespace blascope

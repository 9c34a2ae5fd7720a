#pragma once

#include <gtest/gtest.h>

#include "engine/core/matrix/matrix.h"
#include "engine/math/expression/formula.h"

// Linear algebra in naive loops, which shares no arithmetic with the engine.
namespace blascope {

struct NaiveMatrix {
  explicit NaiveMatrix(Shape extent) : shape(extent), values(extent.getElementCount()) {}
  explicit NaiveMatrix(const Matrix& matrix);

  /// An axis of length 1 is broadcast.
  Complex operator()(Index batchIndex, Index row, Index col) const {
    return values[(batchIndex % shape.batch * shape.rows + row % shape.rows) * shape.cols + col % shape.cols];
  }

  Shape shape;
  std::vector<Complex> values;  ///< Row-major.
};

NaiveMatrix evaluateNaively(const Formula& formula, std::span<const Matrix> symbols);

/// Whether each element that `actual` stores is within `tolerance` × the largest expected value.
testing::AssertionResult matchesExpected(const Matrix& actual, const NaiveMatrix& expected, double tolerance);

}  // namespace blascope

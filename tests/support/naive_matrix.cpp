#include "tests/support/naive_matrix.h"

#include <algorithm>
#include <numeric>

#include "engine/math/reference/apply_function.h"

namespace blascope {
namespace {

template <class Value>
NaiveMatrix generateMatrix(const Shape& shape, Value value) {
  NaiveMatrix result(shape);
  auto next = result.values.begin();
  forEachElement(shape,
                 [&](const ElementIndex& element) { *next++ = value(element.batchIndex, element.row, element.col); });
  return result;
}

template <class Combine>
NaiveMatrix combineElementwise(const NaiveMatrix& a, const NaiveMatrix& b, Combine combine) {
  return generateMatrix({std::max(a.shape.batch, b.shape.batch), std::max(a.shape.rows, b.shape.rows),
                         std::max(a.shape.cols, b.shape.cols)},
                        [&](Index m, Index i, Index j) { return combine(a(m, i, j), b(m, i, j)); });
}

NaiveMatrix transposeNaively(const NaiveMatrix& a) {
  return generateMatrix(a.shape.getTransposed(), [&](Index m, Index i, Index j) { return a(m, j, i); });
}

NaiveMatrix multiplyNaively(const NaiveMatrix& a, const NaiveMatrix& b) {
  if (a.shape.isScalar() || b.shape.isScalar()) return combineElementwise(a, b, std::multiplies());
  return generateMatrix({std::max(a.shape.batch, b.shape.batch), a.shape.rows, b.shape.cols},
                        [&](Index m, Index i, Index j) {
                          Complex sum;
                          for (Index p = 0; p < a.shape.cols; ++p) sum += a(m, i, p) * b(m, p, j);
                          return sum;
                        });
}

/// Gauss-Jordan elimination with partial pivoting.
NaiveMatrix solveNaively(const NaiveMatrix& a, const NaiveMatrix& b) {
  if (a.shape.isScalar()) return combineElementwise(b, a, std::divides());
  const Index n = a.shape.rows;
  const Index batch = std::max(a.shape.batch, b.shape.batch);
  const Index width = n + b.shape.cols;
  NaiveMatrix augmented =
      generateMatrix({batch, n, width}, [&](Index m, Index i, Index j) { return j < n ? a(m, i, j) : b(m, i, j - n); });
  for (Index m = 0; m < batch; ++m)
    for (Index pivot = 0; pivot < n; ++pivot) {
      Complex* rows = &augmented.values[m * n * width];
      for (Index i = pivot + 1; i < n; ++i)
        if (std::abs(augmented(m, i, pivot)) > std::abs(augmented(m, pivot, pivot)))
          std::swap_ranges(rows + i * width, rows + (i + 1) * width, rows + pivot * width);
      for (Index i = 0; i < n; ++i) {
        const Complex factor = i == pivot ? 0 : augmented(m, i, pivot) / augmented(m, pivot, pivot);
        for (Index j = 0; j < width && factor != 0.0; ++j) rows[i * width + j] -= factor * rows[pivot * width + j];
      }
    }
  return generateMatrix({batch, n, b.shape.cols},
                        [&](Index m, Index i, Index j) { return augmented(m, i, n + j) / augmented(m, i, i); });
}

NaiveMatrix reduceNaively(Formula::Op op, const NaiveMatrix& a) {
  return generateMatrix({a.shape.batch, 1, 1}, [&](Index m, Index, Index) -> Complex {
    const std::span values = std::span(a.values).subspan(m * a.shape.rows * a.shape.cols, a.shape.rows * a.shape.cols);
    const auto getReal = [](Complex value) { return value.real(); };
    if (op == Formula::Op::argmax)
      return static_cast<double>(std::ranges::max_element(values, {}, getReal) - values.begin());
    if (op == Formula::Op::argmin)
      return static_cast<double>(std::ranges::min_element(values, {}, getReal) - values.begin());
    if (op == Formula::Op::max) return std::ranges::max(values, {}, getReal);
    Complex sum;
    for (const Complex value : values) sum += op == Formula::Op::norm ? std::norm(value) : value;
    return op == Formula::Op::norm ? std::sqrt(sum) : sum;
  });
}

NaiveMatrix computeDiag(const NaiveMatrix& a) {
  const auto [batch, rows, cols] = a.shape;
  if (rows > 1 && cols > 1)
    return generateMatrix({batch, std::min(rows, cols), 1}, [&](Index m, Index i, Index) { return a(m, i, i); });
  return generateMatrix({batch, rows * cols, rows * cols},
                        [&](Index m, Index i, Index j) { return i == j ? a(m, i, i) : 0; });
}

NaiveMatrix reduceRowsNaively(Formula::Op op, const NaiveMatrix& a) {
  return generateMatrix({a.shape.batch, a.shape.rows, 1}, [&](Index m, Index i, Index) {
    const NaiveMatrix row = generateMatrix({1, 1, a.shape.cols}, [&](Index, Index, Index j) { return a(m, i, j); });
    const Complex total = reduceNaively(op == Formula::Op::rowMax ? Formula::Op::max : Formula::Op::sum, row).values[0];
    return op == Formula::Op::rowMean ? total / static_cast<double>(a.shape.cols) : total;
  });
}

NaiveMatrix applyStructuralOperator(const Formula& formula, const NaiveMatrix& a, const NaiveMatrix& b) {
  using Op = Formula::Op;
  Shape shape{std::max(a.shape.batch, b.shape.batch), a.shape.rows, a.shape.cols};
  if (formula.op == Op::batchMax) shape.batch = 1;
  if (formula.op == Op::reluMask) shape.rows = (shape.rows + 7) / 8;
  if (formula.op == Op::block)
    shape = {shape.batch, std::min(formula.rows.end, shape.rows) - formula.rows.begin,
             std::min(formula.cols.end, shape.cols) - formula.cols.begin};
  return generateMatrix(shape, [&](Index m, Index i, Index j) -> Complex {
    if (formula.op == Op::identity) return i == j ? 1 : 0;
    if (formula.op == Op::block) return a(m, i + formula.rows.begin, j + formula.cols.begin);
    if (formula.op == Op::blockScale)
      return a(m, i, j) * b(m, b.shape.rows == shape.rows ? i : i / 128, b.shape.cols == shape.cols ? j : j / 128);
    if (formula.op == Op::applyMask) return (std::lround(b(m, i / 8, j).real()) >> i % 8 & 1) != 0 ? a(m, i, j) : 0;
    if (formula.op == Op::batchMax) {
      double maximum = a(0, i, j).real();
      for (Index entry = 1; entry < a.shape.batch; ++entry) maximum = std::max(maximum, a(entry, i, j).real());
      return maximum;
    }
    double total = 0;
    for (Index bit = 0; formula.op == Op::reluMask && bit < 8 && 8 * i + bit < a.shape.rows; ++bit)
      total += a(m, 8 * i + bit, j).real() >= 0 ? (bit == 7 ? -128 : 1 << bit) : 0;
    for (Index p = 0; formula.op == Op::softmax && p < shape.cols; ++p)
      total += std::exp(a(m, i, p) - a(m, i, j)).real();
    return formula.op == Op::softmax ? 1 / total : total;
  });
}

}  // namespace

NaiveMatrix::NaiveMatrix(const Matrix& matrix)
    : NaiveMatrix(generateMatrix(matrix.getShape(), [&](Index m, Index i, Index j) { return matrix.at({m, i, j}); })) {}

NaiveMatrix evaluateNaively(const Formula& formula, std::span<const Matrix> symbols) {
  using enum Formula::Op;
  const auto evaluateArg = [&](int index) { return evaluateNaively(formula.args[index], symbols); };
  const auto mapElements = [&](auto function) {
    NaiveMatrix matrix = evaluateArg(0);
    for (Complex& value : matrix.values) value = function(value);
    return matrix;
  };
  switch (formula.op) {
    case symbol: return NaiveMatrix(symbols[formula.symbol]);
    case number: return generateMatrix({}, [&](Index, Index, Index) { return formula.value; });
    case add: return combineElementwise(evaluateArg(0), evaluateArg(1), std::plus());
    case elementwise: return combineElementwise(evaluateArg(0), evaluateArg(1), std::multiplies());
    case product: return multiplyNaively(evaluateArg(0), evaluateArg(1));
    case solveLeft: return solveNaively(evaluateArg(0), evaluateArg(1));
    case solveRight:
      return transposeNaively(solveNaively(transposeNaively(evaluateArg(1)), transposeNaively(evaluateArg(0))));
    case transpose: return transposeNaively(evaluateArg(0));
    case conj: return mapElements([](Complex value) { return std::conj(value); });
    case real: return mapElements([](Complex value) { return value.real(); });
    case imag: return mapElements([](Complex value) { return value.imag(); });
    case abs: return mapElements([](Complex value) { return std::abs(value); });
    case algorithm: {  // Its own tests compare it with LAPACK.
      std::vector<Matrix> arguments;
      for (const Formula& arg : formula.args) {
        const NaiveMatrix value = evaluateNaively(arg, symbols);
        arguments.push_back(Matrix::fromValues(value.shape, value.values));
      }
      return NaiveMatrix(applyMatrixFunction(*formula.function, arguments, {}));
    }
    case diag: return computeDiag(evaluateArg(0));
    case divide: return combineElementwise(evaluateArg(0), evaluateArg(1), std::divides());
    default: break;
  }
  if (const RealFunction function = getRealFunction(formula.op))
    return mapElements([&](Complex value) { return function(value.real()); });
  if (formula.getClass() == OperatorClass::rowReduction) return reduceRowsNaively(formula.op, evaluateArg(0));
  if (formula.isReduction()) return reduceNaively(formula.op, evaluateArg(0));
  return applyStructuralOperator(formula, evaluateArg(0), evaluateArg(static_cast<int>(formula.args.size()) - 1));
}

testing::AssertionResult matchesExpected(const Matrix& actual, const NaiveMatrix& expected, double tolerance) {
  if (actual.getShape() != expected.shape)
    return testing::AssertionFailure() << "it is " << formatShape(actual.getShape()) << ", not "
                                       << formatShape(expected.shape);
  double maxMagnitude = 0;
  for (const Complex value : expected.values) maxMagnitude = std::max(maxMagnitude, std::abs(value));
  testing::AssertionResult result = testing::AssertionSuccess();
  forEachElement(expected.shape, [&](const ElementIndex& element) {
    const Complex expectedValue = expected(element.batchIndex, element.row, element.col);
    if (!result || !actual.view.isStored(element.row, element.col) ||
        std::abs(actual.at(element) - expectedValue) <= tolerance * maxMagnitude)
      return;
    result = testing::AssertionFailure() << formatElement("", 3, element) << " is " << actual.at(element) << ", not "
                                         << expectedValue;
  });
  return result;
}

}  // namespace blascope

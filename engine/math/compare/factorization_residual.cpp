#include "engine/math/compare/factorization_residual.h"

#include <algorithm>
#include <atomic>
#include <ranges>

#include "engine/core/base/parallel.h"
#include "engine/core/base/transform.h"
#include "engine/math/reference/apply_function.h"
#include "engine/math/reference/evaluate.h"

namespace blascope {
namespace {

using ComplexBlock = dense::Block<Complex>;
using Residual = MatrixFunction::Residual;

/// The matrix that `stepCount` steps of elimination reduce to `factors`, up to the order of its rows.
template <class T>
dense::Block<T> multiplyPartialLu(const dense::Block<T>& factors, Index stepCount) {
  dense::Block<T> finished = factors;
  for (Index j = stepCount; j < factors.cols; ++j) std::fill_n(&finished(stepCount, j), factors.rows - stepCount, T());
  dense::Block<T> product = dense::multiplyLu<T>({finished});
  for (Index j = stepCount; j < factors.cols; ++j)
    for (Index i = stepCount; i < factors.rows; ++i) product(i, j) += factors(i, j);
  return product;
}

/// Tests one batch entry of a result against the matrix that was factorized.
class ResidualTest {
 public:
  ResidualTest(ComplexBlock matrix, ComplexBlock result, double roundoff)
      : matrix_(std::move(matrix)),
        result_(std::move(result)),
        tolerance_(8 * static_cast<double>(std::max(matrix_.rows, matrix_.cols) + 4) * roundoff) {
    for (Index j = 0; j < matrix_.cols; ++j) columnNorms_.push_back(dense::computeColumnNorm(matrix_, j));
  }

  /// The elimination may stop at a zero pivot, or continue.
  bool isLu(bool pivots) const {
    const auto zeroIndex = static_cast<Index>(dense::findZeroDiagonal<Complex>({result_})(0).real());
    return isPartialLu(pivots, matrix_.rows) || (zeroIndex > 0 && isPartialLu(pivots, zeroIndex - 1));
  }

  /// L·U must equal the matrix with its rows in some order, within a multiple of |L|·|U|.
  bool isPartialLu(bool pivots, Index stepCount) const {
    const Index n = matrix_.rows;
    dense::Block<double> magnitudes(n, n);
    for (Index j = 0; j < n; ++j)
      for (Index i = 0; i < n; ++i) {
        magnitudes(i, j) = std::abs(result_(i, j));
        // Partial pivoting bounds the multipliers. LAPACK compares complex values by |re| + |im|.
        const double maxMultiplier = (result_(i, j).imag() == 0 && result_(j, j).imag() == 0 ? 1 : std::sqrt(2));
        if (pivots && i > j && j < stepCount && magnitudes(i, j) > maxMultiplier * (1 + tolerance_)) return false;
      }
    const ComplexBlock product = multiplyPartialLu(result_, stepCount);
    const dense::Block<double> bounds = multiplyPartialLu(magnitudes, stepCount);
    std::vector<Index> unusedRows(std::from_range, std::views::iota(Index{0}, n));
    for (Index i = 0; i < n; ++i) {
      const auto row = std::ranges::find_if(unusedRows, [&](Index candidate) {
        return (pivots || candidate == i) && std::ranges::all_of(std::views::iota(Index{0}, n), [&](Index j) {
                 return std::abs(product(i, j) - matrix_(candidate, j)) <= tolerance_ * bounds(i, j);
               });
      });
      if (row == unusedRows.end()) return false;
      unusedRows.erase(row);
    }
    return true;
  }

  /// Each pivot must be the largest candidate up to rounding. After a negligible one, any candidate may follow.
  bool areLuPivots() const {
    ComplexBlock remainder = matrix_;
    bool isSingular = false;
    for (Index k = 0; k < matrix_.rows; ++k) {
      const double row = result_(k).real() - 1;
      if (!(row >= static_cast<double>(k) && row < static_cast<double>(matrix_.rows))) return false;
      const double slack = getPivotSlack(k);
      const double largest = std::abs(remainder(dense::findPivotRow(remainder, k), k));
      isSingular = isSingular || largest <= slack;
      if (isSingular) continue;
      const Complex pivot = remainder(static_cast<Index>(row), k);
      if (std::abs(pivot.real()) + std::abs(pivot.imag()) < largest - slack) return false;
      dense::eliminateColumn(remainder, k, static_cast<Index>(row));
    }
    return true;
  }

  /// Rounding decides whether a negligible diagonal element of `factors` is zero, but a zero column stays zero.
  bool isZeroDiagonalIndex(const ComplexBlock& factors) const {
    const Index count = std::min(factors.rows, factors.cols);
    const double index = result_(0).real();
    if (index < 0 || index > static_cast<double>(count)) return false;
    bool hasNegligible = false;
    for (Index k = 0; k < (index == 0 ? count : static_cast<Index>(index)); ++k) {
      if (columnNorms_[k] == 0) return index == static_cast<double>(k + 1);
      hasNegligible = hasNegligible || std::abs(factors(k, k)) <= getPivotSlack(k);
    }
    return index == 0 || hasNegligible;
  }

  /// Of several zeros on the diagonal of given factors, getri reports any.
  bool isIndexOfAnyZero() const {
    const double index = result_(0).real() - 1;
    return index >= 0 && index < static_cast<double>(std::min(matrix_.rows, matrix_.cols)) &&
           matrix_(static_cast<Index>(index), static_cast<Index>(index)) == 0.0;
  }

  /// The reflectors must reduce the matrix to R. Their scales are recovered from R, which amplifies errors, so Rᴴ·R is
  /// tested too.
  bool isQr() const {
    ComplexBlock remainder = matrix_;
    double amplification = 1;
    for (Index k = 0; k < std::min(matrix_.rows, matrix_.cols) && amplification * tolerance_ < 1; ++k) {
      const Complex beta = result_(k, k);
      dense::applyReflector(result_, k, beta == 0.0 ? 0 : (beta - remainder(k, k)) / beta, remainder, k);
      for (Index i = 0; i < matrix_.rows; ++i)
        if (!(std::abs(remainder(i, k) - (i <= k ? result_(i, k) : 0)) <= amplification * tolerance_ * columnNorms_[k]))
          return false;
      amplification = std::max(amplification, columnNorms_[k] / std::abs(beta));
    }
    for (Index j = 0; j < matrix_.cols; ++j)
      for (Index i = 0; i <= j; ++i) {
        Complex difference;
        for (Index k = 0; k < matrix_.rows; ++k)
          difference +=
              std::conj(matrix_(k, i)) * matrix_(k, j) - (k <= i ? std::conj(result_(k, i)) * result_(k, j) : 0);
        if (!(std::abs(difference) <= tolerance_ * columnNorms_[i] * columnNorms_[j])) return false;
      }
    return true;
  }

  /// After a reflector whose sign rounding decides, a scale need only be that of some reflector.
  bool areQrScales() const {
    ComplexBlock factors = matrix_;
    const ComplexBlock expected = dense::factorizeQr(factors);
    double amplification = 1;
    bool isAmbiguous = false;
    for (Index k = 0; k < expected.rows; ++k) {
      amplification = std::max(amplification, columnNorms_[k] / std::abs(factors(k, k)));
      const double limit = amplification * tolerance_;
      isAmbiguous = isAmbiguous || (k > 0 && std::abs(expected(k).real() - 1) <= limit);
      if (!(std::abs(result_(k) - 1.0) <= 1 + tolerance_)) return false;
      if (!isAmbiguous && std::abs(result_(k) - expected(k)) > limit) return false;
    }
    return true;
  }

  /// The residual b - a·x must be orthogonal to the columns of a, and have the norm of the rows after x.
  bool isQrSolution(ComplexBlock residual) const {
    for (Index j = 0; j < residual.cols; ++j) {
      double scale = dense::computeColumnNorm(residual, j);
      for (Index k = 0; k < matrix_.cols; ++k) {
        scale += columnNorms_[k] * std::abs(result_(k, j));
        for (Index i = 0; i < matrix_.rows; ++i) residual(i, j) -= matrix_(i, k) * result_(k, j);
      }
      const double tailNorm = dense::computeColumnNorm(result_, j, matrix_.cols);
      if (!(std::abs(dense::computeColumnNorm(residual, j) - tailNorm) <= tolerance_ * scale)) return false;
      for (Index k = 0; k < matrix_.cols; ++k) {
        Complex projection;
        for (Index i = 0; i < matrix_.rows; ++i) projection += std::conj(matrix_(i, k)) * residual(i, j);
        if (!(std::abs(projection) <= tolerance_ * scale * columnNorms_[k])) return false;
      }
    }
    return true;
  }

 private:
  /// The rounding error of a pivot candidate in column `k`, which includes the growth of earlier steps.
  double getPivotSlack(Index k) const { return 4 * tolerance_ * columnNorms_[k]; }

  ComplexBlock matrix_, result_;
  double tolerance_;
  std::vector<double> columnNorms_;
};

bool isFactorization(const Formula& formula) {
  return formula.function != nullptr && formula.function->residual != Residual::none;
}

double findMaxRoundoff(const Formula& formula, const std::vector<Matrix>& symbols, const Matrix& result) {
  double roundoff = std::max(getTraits(result.view.type).roundoff, getTraits(ElementType::f64).roundoff);
  forEachNode(formula, [&](const Formula& node) {
    if (node.symbol >= 0) roundoff = std::max(roundoff, getTraits(symbols[node.symbol].view.type).roundoff);
  });
  return std::min(roundoff, getTraits(ElementType::f32).roundoff);
}

}  // namespace

bool isValidFactorization(const Formula& formula, const std::vector<Matrix>& symbols, const Comparison& comparison,
                          const TaskContext& task) {
  const bool isTransposed = formula.op == Formula::Op::transpose;
  const Formula& call = isTransposed ? formula.args[0] : formula;
  if (!isFactorization(call)) return false;
  const Residual residual = call.function->residual;
  std::vector<Formula> argumentFormulas = call.args;
  const bool hasComputedFactors = residual == Residual::zeroDiagonal && isFactorization(call.args[0]);
  if (hasComputedFactors) argumentFormulas.insert(argumentFormulas.begin(), call.args[0].args[0]);
  const std::vector<Matrix> arguments = transformToVector(
      argumentFormulas, [&](const Formula& argument) { return evaluateFormula(argument, symbols, task); });
  const Matrix result = isTransposed ? comparison.result.getTransposed() : comparison.result;
  const Shape shape =
      call.function->computeShape(transformToVector(std::span(arguments).last(call.args.size()), &Matrix::getShape));
  if (shape.rows != result.getShape().rows || shape.cols != result.getShape().cols) return false;
  const double roundoff = findMaxRoundoff(call, symbols, result);
  const auto isValid = [&](Index batchIndex) {
    const ResidualTest test(loadBlock<Complex>(arguments[0], batchIndex), loadBlock<Complex>(result, batchIndex),
                            roundoff);
    switch (residual) {
      case Residual::lu: return test.isLu(true);
      case Residual::unpivotedLu: return test.isLu(false);
      case Residual::luPivots: return test.areLuPivots();
      case Residual::zeroDiagonal:
        return hasComputedFactors ? test.isZeroDiagonalIndex(loadBlock<Complex>(arguments[1], batchIndex))
                                  : test.isIndexOfAnyZero();
      case Residual::qr: return test.isQr();
      case Residual::qrScales: return test.areQrScales();
      default: return test.isQrSolution(loadBlock<Complex>(arguments[1], batchIndex));
    }
  };
  std::atomic<bool> areAllValid = true;
  parallelFor(std::ssize(comparison.mismatchBatchIndices), [&](Index i) {
    task.throwIfStopped();
    if (areAllValid && !isValid(comparison.mismatchBatchIndices[i])) areAllValid = false;
  });
  return areAllValid;
}

}  // namespace blascope

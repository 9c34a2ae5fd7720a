#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <vector>

// LAPACK's unblocked factorizations and BLAS's rotations, for T = double or std::complex<double>.
// Exported programs contain this text, so it uses only the standard library of C++17.
namespace dense {

using Size = long long;

/// A column-major matrix.
template <class T>
struct Block {
  Size rows, cols;
  std::vector<T> elements;

  Block(Size rowCount, Size columnCount, T value = 0)
      : rows(rowCount), cols(columnCount), elements(rows * cols, value) {}
  T& operator()(Size row, Size col = 0) { return elements[col * rows + row]; }
  T operator()(Size row, Size col = 0) const { return elements[col * rows + row]; }
};
template <class T>
using Arguments = std::vector<Block<T>>;

inline double conjugate(double value) { return value; }
inline std::complex<double> conjugate(std::complex<double> value) { return std::conj(value); }

// ---- LU ----

/// cuBLAS compares complex candidates by modulus, where LAPACK uses |re| + |im|.
template <class T>
Size findPivotRow(const Block<T>& a, Size k) {
  Size pivot = k;
  for (Size i = k + 1; i < a.rows; ++i)
    if (std::abs(a(i, k)) > std::abs(a(pivot, k))) pivot = i;
  return pivot;
}

template <class T>
void swapRows(Block<T>& a, Size first, Size second) {
  for (Size j = 0; j < a.cols; ++j) std::swap(a(first, j), a(second, j));
}

/// Exchanges rows `k` and `pivot`, and eliminates column `k` below the diagonal.
template <class T>
void eliminateColumn(Block<T>& a, Size k, Size pivot) {
  swapRows(a, k, pivot);
  T* multipliers = &a(0, k);
  for (Size i = k + 1; i < a.rows; ++i) multipliers[i] /= multipliers[k];
  for (Size j = k + 1; j < a.cols; ++j) {
    T* column = &a(0, j);
    const T factor = column[k];
    for (Size i = k + 1; i < a.rows; ++i) column[i] -= multipliers[i] * factor;
  }
}

/// Overwrites `a` with L and U. Returns the row, from 1, that each row was exchanged with.
/// Like cuBLAS, and unlike LAPACK, it stops at the first pivot that is zero.
template <class T>
Block<T> factorizeLu(Block<T>& a, bool pivots) {
  Block<T> pivotRows(a.rows, 1);
  for (Size k = 0; k < a.rows; ++k) pivotRows(k) = static_cast<double>(k + 1);
  for (Size k = 0; k < a.rows; ++k) {
    const Size pivot = pivots ? findPivotRow(a, k) : k;
    if (a(pivot, k) == T()) break;
    eliminateColumn(a, k, pivot);
    pivotRows(k) = static_cast<double>(pivot + 1);
  }
  return pivotRows;
}

template <class T>
Block<T> computeLu(Arguments<T> args) {
  factorizeLu(args[0], true);
  return args[0];
}
template <class T>
Block<T> computeUnpivotedLu(Arguments<T> args) {
  factorizeLu(args[0], false);
  return args[0];
}
template <class T>
Block<T> computeLuPivots(Arguments<T> args) {
  return factorizeLu(args[0], true);
}

/// The index, from 1, of the first zero on the diagonal, or 0.
template <class T>
Block<T> findZeroDiagonal(Arguments<T> args) {
  for (Size k = 0; k < std::min(args[0].rows, args[0].cols); ++k)
    if (args[0](k, k) == T()) return {1, 1, static_cast<double>(k + 1)};
  return {1, 1};
}

/// The matrix that has the factors `args[0]` and, if given, the pivots `args[1]`. NaN if a pivot is not a row.
template <class T>
Block<T> multiplyLu(Arguments<T> args) {
  const Block<T>& factors = args[0];
  const Size n = factors.rows;
  Block<T> product(n, n);
  for (Size j = 0; j < n; ++j)
    for (Size k = 0; k <= j; ++k) {
      product(k, j) += factors(k, j);
      for (Size i = k + 1; i < n; ++i) product(i, j) += factors(i, k) * factors(k, j);
    }
  for (Size k = n - 1; k >= 0 && args.size() > 1; --k) {
    const double pivot = std::real(args[1](k));
    if (!(pivot >= 1 && pivot <= static_cast<double>(n))) return {n, n, NAN};
    swapRows(product, k, static_cast<Size>(pivot) - 1);
  }
  return product;
}

// ---- QR ----

template <class T>
double computeColumnNorm(const Block<T>& a, Size col, Size firstRow = 0) {
  long double sum = 0;  // Wide enough for the square of any double.
  for (Size i = firstRow; i < a.rows; ++i)
    for (const long double component : {std::real(a(i, col)), std::imag(a(i, col))}) sum += component * component;
  return static_cast<double>(std::sqrt(sum));
}

/// Multiplies `target`, from column `firstColumn`, by (I - tau·v·vᴴ)ᴴ. v is 1 at `k`, and then column `k` of `factors`.
template <class T>
void applyReflector(const Block<T>& factors, Size k, T tau, Block<T>& target, Size firstColumn) {
  for (Size j = firstColumn; j < target.cols; ++j) {
    T projection = target(k, j);
    for (Size i = k + 1; i < target.rows; ++i) projection += conjugate(factors(i, k)) * target(i, j);
    projection *= conjugate(tau);
    target(k, j) -= projection;
    for (Size i = k + 1; i < target.rows; ++i) target(i, j) -= factors(i, k) * projection;
  }
}

/// Overwrites `a` with R and the Householder vectors. Returns their scales.
template <class T>
Block<T> factorizeQr(Block<T>& a) {
  Block<T> tau(std::min(a.rows, a.cols), 1);
  for (Size k = 0; k < tau.rows; ++k) {
    const T alpha = a(k, k);
    const double tailNorm = computeColumnNorm(a, k, k + 1);
    if (tailNorm == 0 && std::imag(alpha) == 0) continue;
    const double beta = -std::copysign(std::hypot(std::abs(alpha), tailNorm), std::real(alpha));
    tau(k) = (beta - alpha) / beta;
    for (Size i = k + 1; i < a.rows; ++i) a(i, k) /= alpha - beta;
    a(k, k) = beta;
    applyReflector(a, k, tau(k), a, k + 1);
  }
  return tau;
}

template <class T>
Block<T> computeQr(Arguments<T> args) {
  factorizeQr(args[0]);
  return args[0];
}
template <class T>
Block<T> computeQrScales(Arguments<T> args) {
  return factorizeQr(args[0]);
}

/// Qᴴ·b, with its first rows replaced by the least-squares solution of a·x = b.
template <class T>
Block<T> solveByQr(Arguments<T> args) {
  Block<T>&a = args[0], &b = args[1];
  const Block<T> tau = factorizeQr(a);
  for (Size k = 0; k < tau.rows; ++k) applyReflector(a, k, tau(k), b, 0);
  for (Size j = 0; j < b.cols; ++j)
    for (Size k = tau.rows - 1; k >= 0; --k) {
      b(k, j) /= a(k, k);
      for (Size i = 0; i < k; ++i) b(i, j) -= a(i, k) * b(k, j);
    }
  return b;
}

// ---- Rotations ----

/// rotg's r, z, c and s.
inline std::array<double, 4> makeRotation(double a, double b) {
  if (a == 0 && b == 0) return {0, 0, 1, 0};
  const bool isFirstLarger = std::abs(a) > std::abs(b);
  const double r = std::copysign(std::hypot(a, b), isFirstLarger ? a : b), c = a / r, s = b / r;
  return {r, isFirstLarger ? s : (c != 0 ? 1 / c : 1), c, s};
}
template <class T, int Output>
Block<T> computeRotation(Arguments<T> args) {
  return {1, 1, makeRotation(std::real(args[0](0)), std::real(args[1](0)))[Output]};
}

/// The complex rotg's r, c or s. Its signs differ from the real one's for real arguments too.
template <class T, int Output>
Block<T> computeComplexRotation(Arguments<T> args) {
  const T a = args[0](0), b = args[1](0);
  if (a == T()) return {1, 1, std::array<T, 3>{b, 0, 1}[Output]};
  const double norm = std::hypot(std::abs(a), std::abs(b));
  const T phase = a / std::abs(a);
  return {1, 1, std::array<T, 3>{phase * norm, std::abs(a) / norm, phase * conjugate(b) / norm}[Output]};
}

/// cuBLAS treats an unknown flag as -2.
inline bool isIdentityFlag(double flag) { return flag != -1 && flag != 0 && flag != 1; }

/// True if rotm's `flag` implies element `index` of H, which counts column-major from 0.
inline bool isImpliedByFlag(double flag, int index) {
  const bool isDiagonal = index == 0 || index == 3;
  return isIdentityFlag(flag) || (flag != -1 && isDiagonal == (flag == 0));
}

/// An element of the matrix H that rotm's `param` encodes.
template <class T, int Element>
Block<T> decodeModifiedRotation(Arguments<T> args) {
  const double flag = std::real(args[0](0));
  constexpr std::array<double, 4> identity{1, 0, 0, 1}, implied{1, -1, 1, 1};
  if (!isImpliedByFlag(flag, Element)) return {1, 1, args[0](1 + Element)};
  return {1, 1, (isIdentityFlag(flag) ? identity : implied)[Element]};
}

struct ModifiedRotation {
  std::array<double, 3> scalars;  ///< d1, d2 and x1.
  double flag;
  std::array<double, 4> h;  ///< Column-major, with the elements that `flag` implies.

  /// Brings the magnitude of d1 or d2 within 4096² of 1.
  void rescaleRow(int row) {
    constexpr double gamma = 4096;
    double& weight = scalars[row];
    while (weight != 0 && std::isfinite(weight) &&
           (std::abs(weight) <= 1 / (gamma * gamma) || std::abs(weight) >= gamma * gamma)) {
      const double factor = std::abs(weight) < 1 ? 1 / gamma : gamma;
      flag = -1;
      weight /= factor * factor;
      h[row] *= factor, h[row + 2] *= factor;
      if (row == 0) scalars[2] *= factor;
    }
  }
};

inline ModifiedRotation makeModifiedRotation(double d1, double d2, double x1, double y1) {
  const ModifiedRotation zero{{0, 0, 0}, -1, {0, 0, 0, 0}};
  const double p1 = d1 * x1, p2 = d2 * y1, q1 = p1 * x1, q2 = p2 * y1;
  if (d1 < 0) return zero;
  if (p2 == 0) return {{d1, d2, x1}, -2, {1, 0, 0, 1}};
  const bool isFirstLarger = std::abs(q1) > std::abs(q2);
  const double u = 1 + (isFirstLarger ? q2 / q1 : q1 / q2);
  if (isFirstLarger ? u <= 0 : q2 < 0) return zero;
  ModifiedRotation rotation = isFirstLarger ? ModifiedRotation{{d1 / u, d2 / u, x1 * u}, 0, {1, -y1 / x1, p2 / p1, 1}}
                                            : ModifiedRotation{{d2 / u, d1 / u, y1 * u}, 1, {p1 / p2, -1, 1, x1 / y1}};
  rotation.rescaleRow(0);
  rotation.rescaleRow(1);
  return rotation;
}

/// rotmg's d1, d2 or x1, or for `Output` 3 its `param`, whose implied elements keep their values from `args[4]`.
template <class T, int Output>
Block<T> computeModifiedRotation(Arguments<T> args) {
  const ModifiedRotation rotation =
      makeModifiedRotation(std::real(args[0](0)), std::real(args[1](0)), std::real(args[2](0)), std::real(args[3](0)));
  if constexpr (Output < 3) {
    return {1, 1, rotation.scalars[Output]};
  } else {
    args[4](0) = rotation.flag;
    for (int index = 0; index < 4; ++index)
      if (!isImpliedByFlag(rotation.flag, index)) args[4](1 + index) = rotation.h[index];
    return args[4];
  }
}

}  // namespace dense

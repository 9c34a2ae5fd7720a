#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "engine/math/expression/formula.h"

namespace dense {
template <class T>
struct Block;
}

namespace blascope {

/// A function of a formula that an algorithm defines, such as a factorization. It applies to each batch entry.
struct MatrixFunction {
  /// Several results may be valid, or rounding may change a result arbitrarily. Each kind has a test of its residual.
  enum class Residual { none, lu, unpivotedLu, luPivots, zeroDiagonal, qr, qrScales, qrSolution };
  template <class T>
  using Algorithm = dense::Block<T> (*)(std::vector<dense::Block<T>>);

  std::string_view name;
  /// Each argument's rows and columns: "nn n1". Equal letters are equal extents, and n is at most m in a solve.
  std::string_view argumentShapes;
  std::string_view resultShape;    ///< `k` is the smaller of m and n.
  std::string_view algorithmName;  ///< In dense_algorithms.h, for the number type `Number`.
  Algorithm<double> realAlgorithm;
  Algorithm<Complex> complexAlgorithm;
  Residual residual = Residual::none;
  bool isReal = false;      ///< Its value is real for any arguments.
  bool isMonotone = false;  ///< It only adds and multiplies, so its value for magnitudes is its magnitude.

  int getArity() const { return static_cast<int>(argumentShapes.size() + 1) / 3; }
  /// Throws InputError if `arguments` do not have the required shapes.
  Shape computeShape(std::span<const Shape> arguments) const;
};

std::span<const MatrixFunction> getMatrixFunctions();
/// Null if there is none.
const MatrixFunction* findMatrixFunction(std::string_view name);

inline bool isAlgorithm(const Formula& node) { return node.function != nullptr; }

}  // namespace blascope

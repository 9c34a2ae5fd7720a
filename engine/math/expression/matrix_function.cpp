#include "engine/math/expression/matrix_function.h"

#include <algorithm>
#include <map>

#include "engine/core/base/error.h"
#include "engine/core/matrix/matrix.h"
#include "engine/math/expression/dense_algorithms.h"

namespace blascope {

Shape MatrixFunction::computeShape(std::span<const Shape> arguments) const {
  std::map<char, Index> extents{{'1', 1}, {'5', 5}};
  Index batch = 1;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Shape& shape = arguments[i];
    const std::string_view expected = argumentShapes.substr(3 * i, 2);
    const Index rows = extents.try_emplace(expected[0], shape.rows).first->second;
    const Index cols = extents.try_emplace(expected[1], shape.cols).first->second;
    if (batch == 1) batch = shape.batch;
    if (shape.rows != rows || shape.cols != cols || (shape.batch != batch && shape.batch != 1))
      throw InputError("argument {} of {} is {}, but must be {}", i + 1, name, formatShape(shape),
                       formatShape({batch, rows, cols}));
  }
  extents['k'] = std::min(extents['m'], extents['n']);
  if (residual == Residual::qrSolution && extents['m'] < extents['n'])
    throw InputError("argument 1 of {} is {}, but must have no more columns than rows", name,
                     formatShape(arguments[0]));
  return {batch, extents[resultShape[0]], extents[resultShape[1]]};
}

std::span<const MatrixFunction> getMatrixFunctions() {
  using enum MatrixFunction::Residual;
  // NOLINTNEXTLINE(bugprone-macro-parentheses)
#define ALGORITHM(name, ...)                                                                         \
  #name "<Number" __VA_OPT__(", " #__VA_ARGS__) ">", dense::name<double __VA_OPT__(, ) __VA_ARGS__>, \
      dense::name<Complex __VA_OPT__(, ) __VA_ARGS__>
  static constexpr auto functions = std::to_array<MatrixFunction>({
      {"lu", "nn", "nn", ALGORITHM(computeLu), lu},
      {"lu_pivots", "nn", "n1", ALGORITHM(computeLuPivots), luPivots, true},
      {"lu_product", "nn n1", "nn", ALGORITHM(multiplyLu), none, false, true},
      {"lu_unpivoted", "nn", "nn", ALGORITHM(computeUnpivotedLu), unpivotedLu},
      {"lu_unpivoted_product", "nn", "nn", ALGORITHM(multiplyLu), none, false, true},
      {"zero_diagonal", "mn", "11", ALGORITHM(findZeroDiagonal), zeroDiagonal, true},
      {"qr", "mn", "mn", ALGORITHM(computeQr), qr},
      {"qr_tau", "mn", "k1", ALGORITHM(computeQrScales), qrScales},
      {"qr_solve", "mn mr", "mr", ALGORITHM(solveByQr), qrSolution},
      {"rotg_r", "11 11", "11", ALGORITHM(computeRotation, 0)},
      {"rotg_z", "11 11", "11", ALGORITHM(computeRotation, 1)},
      {"rotg_c", "11 11", "11", ALGORITHM(computeRotation, 2)},
      {"rotg_s", "11 11", "11", ALGORITHM(computeRotation, 3)},
      {"crotg_r", "11 11", "11", ALGORITHM(computeComplexRotation, 0)},
      {"crotg_c", "11 11", "11", ALGORITHM(computeComplexRotation, 1), none, true},
      {"crotg_s", "11 11", "11", ALGORITHM(computeComplexRotation, 2)},
      {"rotm_h11", "51", "11", ALGORITHM(decodeModifiedRotation, 0)},
      {"rotm_h21", "51", "11", ALGORITHM(decodeModifiedRotation, 1)},
      {"rotm_h12", "51", "11", ALGORITHM(decodeModifiedRotation, 2)},
      {"rotm_h22", "51", "11", ALGORITHM(decodeModifiedRotation, 3)},
      {"rotmg_d1", "11 11 11 11", "11", ALGORITHM(computeModifiedRotation, 0)},
      {"rotmg_d2", "11 11 11 11", "11", ALGORITHM(computeModifiedRotation, 1)},
      {"rotmg_x1", "11 11 11 11", "11", ALGORITHM(computeModifiedRotation, 2)},
      {"rotmg_param", "11 11 11 11 51", "51", ALGORITHM(computeModifiedRotation, 3)},
  });
#undef ALGORITHM
  return functions;
}

const MatrixFunction* findMatrixFunction(std::string_view name) {
  const std::span functions = getMatrixFunctions();
  const auto found = std::ranges::find(functions, name, &MatrixFunction::name);
  return found == functions.end() ? nullptr : &*found;
}

}  // namespace blascope

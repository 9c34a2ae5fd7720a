#include "tests/support/random_algorithm_input.h"

#include "engine/math/expression/dense_algorithms.h"

namespace blascope {
namespace {

using RandomBlock = dense::Block<Complex>;

/// Sparse, with few bits in each element, so that elimination is exact and an inverse stays small.
RandomBlock makeLuFactors(Index n, bool isComplexType, RandomGenerator& rng) {
  RandomBlock factors(n, n);
  for (Index j = 0; j < n; ++j)
    for (Index i = 0; i < n; ++i) {
      if (i != j && !rng.drawOneIn(1 + n / 2)) continue;
      const double magnitude = i > j ? 0.5 : (i == j ? rng.pickOne({1.0, 2.0, 4.0}) : 1);
      factors(i, j) = magnitude * rng.pickOne({1, -1}) * (isComplexType && rng.drawOneIn(2) ? Complex(0, 1) : 1);
    }
  return factors;
}

RandomBlock makePivots(Index n, RandomGenerator& rng) {
  RandomBlock pivots(n, 1);
  for (Index k = 0; k < n; ++k) pivots(k) = static_cast<double>(rng.drawInteger(k + 1, n));
  return pivots;
}

/// A dominant diagonal keeps the sign of each reflector clear of rounding. The other elements have many bits, since
/// rounding decides whether a column that cancels to zero is reflected.
RandomBlock makeFullRankMatrix(const Shape& shape, bool isComplexType, RandomGenerator& rng) {
  const auto drawFraction = [&] { return static_cast<double>(2 * rng.drawInteger(-512, 511) + 1) / 1024; };
  RandomBlock matrix(shape.rows, shape.cols);
  for (Index j = 0; j < shape.cols; ++j)
    for (Index i = 0; i < shape.rows; ++i)
      matrix(i, j) = {i == j ? static_cast<double>(rng.pickOne({1, -1}) * (4 + shape.rows)) : drawFraction(),
                      isComplexType ? drawFraction() : 0};
  return matrix;
}

}  // namespace

bool usesAlgorithm(const Family& family) {
  return family.hasParam(Param::info) || family.hasParam(Param::param) || family.hasParam(Param::sine);
}

std::optional<std::vector<Complex>> makeAlgorithmInput(const Call& call, const ArrayParameter& array,
                                                       RandomGenerator& rng) {
  const Family& family = call.getFamily();
  const Shape shape = makeView(array, call, 0).shape;
  if (array.pointer == Param::param)
    return std::vector<Complex>{rng.pickOne({-2.0, -1.0, 0.0, 1.0}), rng.pickOne({2.0, -1.0}), rng.pickOne({3.0, 0.0}),
                                -2, 0.5};
  if (array.pointer == Param::P) return makePivots(shape.rows, rng).elements;
  if (array.pointer != Param::A || !family.hasParam(Param::info)) return std::nullopt;
  if (family.hasParam(Param::m)) return makeFullRankMatrix(shape, isComplex(array.type), rng).elements;
  RandomBlock factors = makeLuFactors(shape.rows, isComplex(array.type), rng);
  if (family.hasParam(Param::P) && !array.written) return factors.elements;
  if (array.written && shape.rows > 0 && rng.drawOneIn(8)) factors.elements.back() = 0;
  const bool pivots = !family.hasParam(Param::P) || call[Param::P].pointer.buffer >= 0;
  return (pivots ? dense::multiplyLu<Complex>({factors, makePivots(shape.rows, rng)})
                 : dense::multiplyLu<Complex>({factors}))
      .elements;
}

}  // namespace blascope

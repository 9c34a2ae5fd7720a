#include "engine/math/reference/magnitude.h"

#include <gtest/gtest.h>

namespace blascope {
namespace {

TEST(MagnitudeTest, CoversTheLaterRowsOfABand) {
  constexpr Index size = 40;
  Matrix band = Matrix::fromValues({1, size, size}, std::vector<Complex>(size * size, 1));
  band.view.stored = {1, 1};
  const Matrix ones = Matrix::fromValues({1, size, 1}, std::vector<Complex>(size, 1));
  const Magnitude magnitude(Formula::fromSymbol(0) * Formula::fromSymbol(1), {band, ones}, ones);
  std::vector<double> excess(size, 1e-7);
  EXPECT_FALSE(magnitude.clearWithinTolerance({0, 0, 0, size, 1}, 1e-7, excess.data(), {}));
}

}  // namespace
}  // namespace blascope

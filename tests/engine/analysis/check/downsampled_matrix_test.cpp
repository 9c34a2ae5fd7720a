#include "engine/analysis/check/downsampled_matrix.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

namespace blascope {
namespace {

TEST(DownsampledMatrix, FullResolutionShowsEachElementOfAnyView) {
  constexpr Index size = 150, elementCount = 2 * size * size;
  const auto bytes = HostBuffer::allocate(elementCount * Index{sizeof(float)});
  std::iota(bytes->as<float>(), bytes->as<float>() + elementCount, 1.0F);
  const View dense = View::makeContiguous(ElementType::f32, {2, size, size});
  View overrunning = dense, symmetric = dense;
  overrunning.colStride = size + 9;
  symmetric.stored.above = 0;
  symmetric.mirror = Mirror::symmetric;
  const Rect region{1, 7, 20, 140, 130};
  for (const View& view : {dense, dense.getTransposed(), overrunning, symmetric}) {
    const Matrix matrix{bytes, view};
    const DownsampledMatrix image = downsampleMatrix(matrix, region, 256, 256);
    ASSERT_EQ(std::ssize(image.pixels), region.getElementCount());
    for (Index i = 0; i < std::ssize(image.pixels); ++i) {
      const double expected = matrix.at({1, region.row + i / region.cols, region.col + i % region.cols}).real();
      const double actual = image.pixels[i].reference;
      ASSERT_TRUE(actual == expected || (std::isnan(actual) && std::isnan(expected))) << "pixel " << i;
    }
  }
}

}  // namespace
}  // namespace blascope

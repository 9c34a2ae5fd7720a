#include "engine/analysis/inspect/region.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace blascope::inspect {
namespace {

/// Strided, banded, triangular or packed, with strides that may be negative, zero or overlapping.
Region makeRandomRegion(std::mt19937& rng) {
  const auto drawInteger = [&](Index low, Index high) { return std::uniform_int_distribution<Index>(low, high)(rng); };
  View view{.type = drawInteger(0, 1) == 0 ? ElementType::f32 : ElementType::cf64,
            .shape = {drawInteger(1, 3), drawInteger(1, 7), drawInteger(1, 7)},
            .origin = 4 * drawInteger(-9, 9),
            .rowStride = drawInteger(-9, 9),
            .colStride = drawInteger(-9, 9),
            .batchStride = drawInteger(-40, 40)};
  const Index form = drawInteger(0, 3);
  if (form == 1) view.stored = {drawInteger(0, 2), drawInteger(0, 2)};
  if (form >= 2) {
    view.unitDiagonal = drawInteger(0, 1) == 0;
    view.stored = {Band::unbounded, view.unitDiagonal ? -1 : 0};
    if (drawInteger(0, 1) == 0) view.stored = view.stored.getTransposed();
  }
  if (form == 3) {
    view.shape.cols = view.shape.rows;
    view.packing = drawInteger(0, 1) == 0 ? Packing::rowMajor : Packing::columnMajor;
  }
  if (drawInteger(0, 1) == 0) return Region::fromView(view);
  const Index row = drawInteger(0, view.shape.rows - 1), col = drawInteger(0, view.shape.cols - 1);
  return {view,
          {drawInteger(0, view.shape.batch - 1), row, col, drawInteger(1, view.shape.rows - row),
           drawInteger(1, view.shape.cols - col)}};
}

std::set<ElementIndex> findElementsByBruteForce(const Region& region, Range bytes) {
  std::set<ElementIndex> found;
  const Rect& rect = region.rect;
  for (Index batchIndex = rect.batchIndex; batchIndex < rect.batchIndex + region.batchCount; ++batchIndex)
    for (Index row = rect.row; row < rect.row + rect.rows; ++row)
      for (Index col = rect.col; col < rect.col + rect.cols; ++col) {
        const Index address = region.view.getAddress({batchIndex, row, col});
        if (region.view.isStored(row, col) && address < bytes.end &&
            address + getElementSize(region.view.type) > bytes.begin)
          found.insert({batchIndex, row, col});
      }
  return found;
}

TEST(Region, FindElementMatchesBruteForce) {
  std::mt19937 rng(1);
  int hitCount = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    const Region region = makeRandomRegion(rng);
    const Range extent = region.view.getExtent();
    for (int probe = 0; probe < 20; ++probe) {
      const Index begin = extent.begin - 20 + static_cast<Index>(rng() % (extent.size() + 40));
      const Range bytes{begin, begin + 1 + static_cast<Index>(rng() % (probe % 2 == 0 ? 3 : 60))};
      const std::set<ElementIndex> expected = findElementsByBruteForce(region, bytes);
      const auto found = region.findElement(bytes);
      ASSERT_EQ(found.has_value(), !expected.empty()) << "trial " << trial;
      ASSERT_TRUE(!found || expected.contains(*found)) << "trial " << trial;
      hitCount += found ? 1 : 0;
    }
  }
  EXPECT_GT(hitCount, 10'000);
}

TEST(Region, SearchesViewsTooLargeToIterate) {
  constexpr Index n = 1'000'000'000;
  const View band{.type = ElementType::f32, .shape = {1, n, n}, .origin = 4, .colStride = 3, .stored = {1, 1}};
  const View packed{
      .type = ElementType::i8, .shape = {1, n, n}, .packing = Packing::columnMajor, .stored = Band::makeUpper()};
  const ElementIndex element{0, 700'000'000, 700'000'001};
  for (const View& view : {band, packed})
    EXPECT_EQ(Region::fromView(view).findElement({view.getAddress(element), view.getAddress(element) + 1}), element);
  const Index padding = band.getAddress({0, 500'000'002, 500'000'000});
  EXPECT_FALSE(Region::fromView(band).findElement({padding, padding + 4}));
  EXPECT_TRUE(overflowsAddressRange({.shape = {1, 4 * n, 4 * n}, .colStride = 4 * n}));
}

TEST(Region, ComputesFillFraction) {
  const Region region = Region::fromView({.type = ElementType::f32, .shape = {1, 3, 1'000'000}, .colStride = 4});
  EXPECT_DOUBLE_EQ(region.computeFillFraction({0, 32}), 0.75);
  EXPECT_DOUBLE_EQ(region.computeFillFraction({12, 16}), 0);
  EXPECT_NEAR(region.computeFillFraction({4, 8'000'000}), 0.75, 1e-6);
  EXPECT_NEAR(region.computeFillFraction({8'000'000, 24'000'000}), 0.375, 1e-6);
}

}  // namespace
}  // namespace blascope::inspect

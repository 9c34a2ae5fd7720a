#include <algorithm>
#include <set>

#include "engine/core/matrix/fill.h"
#include "engine/core/matrix/number.h"
#include "engine/core/matrix/transfer.h"
#include "tests/support/naive_matrix.h"
#include "tests/support/random_view.h"

namespace blascope {
namespace {

template <class Check>
void forEachRandomView(bool mayOverlap, Check check) {
  for (int seed = 0; seed < 3000 && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomGenerator rng(seed);
    const Index rows = rng.drawInteger(1, rng.drawOneIn(8) ? 40 : 6);
    const Shape shape{rng.pickOne({1, 1, 3}), rows, rng.drawOneIn(2) ? rows : rng.drawInteger(1, 12)};
    const auto type = static_cast<ElementType>(rng.drawInteger(0, 8));
    check(makeRandomView(rng, type, shape, mayOverlap), rng);
  }
}

Rect makeRandomRect(const Shape& shape, RandomGenerator& rng) {
  Rect rect{rng.drawInteger(0, shape.batch - 1), rng.drawInteger(0, shape.rows / 2),
            rng.drawInteger(0, shape.cols / 2)};
  rect.rows = rng.drawInteger(1, shape.rows - rect.row);
  rect.cols = rng.drawInteger(1, shape.cols - rect.col);
  return rect;
}

Complex computeExpectedValue(const RandomView& layout, const HostBuffer& buffer, const ElementIndex& element) {
  const View& view = layout.view;
  const bool hermitian = view.mirror == Mirror::hermitian;
  if (const auto entry = layout.addresses.find(element); entry != layout.addresses.end()) {
    const Complex value = loadElement(view.type, buffer.data() + entry->second);
    return hermitian && element.row == element.col ? value.real() : value;
  }
  if (const ElementIndex transposedElement{element.batchIndex, element.col, element.row};
      view.mirror != Mirror::none && layout.addresses.contains(transposedElement))
    return hermitian ? std::conj(computeExpectedValue(layout, buffer, transposedElement))
                     : computeExpectedValue(layout, buffer, transposedElement);
  return view.unitDiagonal && element.row == element.col ? 1 : 0;
}

TEST(View, AddressesCountsAndExtentsFollowTheStorage) {
  forEachRandomView(true, [](const RandomView& layout, RandomGenerator&) {
    const View& view = layout.view;
    std::set<Index> distinct;
    for (const auto& [element, address] : layout.addresses) {
      ASSERT_EQ(view.getAddress(element), address);
      distinct.insert(address);
    }
    EXPECT_EQ(view.countStoredElements(), std::ssize(layout.addresses));
    const Range extent =
        distinct.empty() ? Range{} : Range{*distinct.begin(), *distinct.rbegin() + getElementSize(view.type)};
    EXPECT_EQ(view.getExtent().begin, extent.begin);
    EXPECT_EQ(view.getExtent().end, extent.end);
    EXPECT_TRUE(!view.hasDisjointStrides() || distinct.size() == layout.addresses.size());
  });
}

TEST(View, OverflowingSizesSaturate) {
  const View view{.shape = {Index{1} << 40, Index{1} << 40, Index{1} << 40}, .colStride = Index{1} << 44};
  EXPECT_EQ(view.getExtent().end, Band::unbounded);
  EXPECT_EQ(view.countStoredElements(), Band::unbounded);
}

TEST(Transfer, GatherReadsWhatTheStorageDefines) {
  forEachRandomView(true, [](const RandomView& layout, RandomGenerator& rng) {
    Matrix matrix = fillRandomMatrix(rng, layout);
    matrix.view.conjugated = rng.drawOneIn(3);
    const Rect rect = makeRandomRect(matrix.getShape(), rng);
    std::vector<Complex> tile(rect.getElementCount());
    gatherTile(matrix, rect, tile.data());
    forEachElement({1, rect.rows, rect.cols}, [&](const ElementIndex& offset) {
      const ElementIndex element{rect.batchIndex, rect.row + offset.row, rect.col + offset.col};
      const Complex stored = computeExpectedValue(layout, *matrix.bytes, element);
      const Complex value = matrix.view.conjugated ? std::conj(stored) : stored;
      ASSERT_EQ(tile[offset.col * rect.rows + offset.row], value);
      ASSERT_EQ(matrix.at(element), value);
    });
  });
}

TEST(Transfer, ScatterWritesOnlyStoredInBoundsElements) {
  forEachRandomView(false, [](const RandomView& layout, RandomGenerator& rng) {
    const View& view = layout.view;
    const Rect rect = makeRandomRect(view.shape, rng);
    const Index byteLimit = rng.drawOneIn(3) ? rng.drawInteger(0, layout.bytes) : layout.bytes;
    std::vector<std::byte> memory(layout.bytes, std::byte{0x55});
    std::vector<std::byte> expected = memory;
    std::vector<Complex> tile(rect.getElementCount());
    forEachElement({1, rect.rows, rect.cols}, [&](const ElementIndex& offset) {
      const Complex value =
          tile[offset.col * rect.rows + offset.row] = {static_cast<double>(rng.drawInteger(1, 99)), 2};
      const ElementIndex element{rect.batchIndex, rect.row + offset.row, rect.col + offset.col};
      const auto found = layout.addresses.find(element);
      if (found == layout.addresses.end() || found->second + getElementSize(view.type) > byteLimit) return;
      const bool real = view.mirror == Mirror::hermitian && element.row == element.col;
      storeElement(view.type, real ? value.real() : value, &expected[found->second]);
    });
    scatterTile(tile.data(), view, rect, std::span(memory).first(byteLimit));
    EXPECT_EQ(memory, expected);
  });
}

TEST(Transfer, OutOfBoundsElementsReadAsNan) {
  Matrix matrix = Matrix::fromValues({1, 2, 2}, {1, 2, 3, 4});
  matrix.view.origin = 8;
  std::array<double, 4> tile{};
  gatherTile(matrix, {0, 0, 0, 2, 2}, tile.data());
  EXPECT_TRUE(std::isnan(tile[3]));
  EXPECT_EQ(std::ranges::count_if(tile, [](double value) { return std::isnan(value); }), 1);
}

TEST(Fill, ElementValuesAreIndependentOfLayout) {
  forEachRandomView(false, [](const RandomView& layout, RandomGenerator& rng) {
    const View& view = layout.view;
    if (view.mirror == Mirror::hermitian) return;
    const Fill fill{getFillKinds()[rng.drawInteger(0, std::ssize(getFillKinds()) - 1)].name, 7};
    std::vector<std::byte> memory(layout.bytes);
    applyFill(fill, view, memory, {});
    for (const auto& [element, address] : layout.addresses) {
      const Complex actual = loadElement(view.type, &memory[address]);
      const Complex expected = roundToType(view.type, computeFillValue(fill, view.type, view.shape, element));
      ASSERT_TRUE(actual == expected || (isNan(actual) && isNan(expected))) << fill.kind;
    }
  });
}

// Saved cases depend on these values. They were computed independently of the engine, from SplitMix64's definition.
TEST(Fill, SeededValuesNeverChange) {
  const auto computeValue = [](std::string_view kind, ElementType type, ElementIndex element) {
    return computeFillValue({kind, computeOperandSeed("A", 0)}, type, {2, 3, 4}, element);
  };
  EXPECT_EQ(computeOperandSeed("A", 0), 0x795906707042556bU);
  EXPECT_EQ(computeOperandSeed("x", 42), 0x2570d6332092fd37U);
  EXPECT_EQ(computeValue("random", ElementType::f64, {0, 0, 0}), -0.13535163879284218);
  EXPECT_EQ(computeValue("random", ElementType::cf64, {1, 2, 3}), Complex(0.9124862953585406, 0.6653980966048747));
  EXPECT_EQ(computeValue("integers", ElementType::cf32, {0, 1, 2}), Complex(-2, -3));
  EXPECT_EQ(computeValue("wide-range", ElementType::f64, {0, 2, 1}), -1.7632180320144002);
  EXPECT_EQ(computeValue("ramp", ElementType::f32, {1, 0, 1}), 14.0);
}

}  // namespace
}  // namespace blascope

#include "tests/support/random_view.h"

#include <algorithm>

#include "engine/core/matrix/number.h"
#include "tests/support/naive_matrix.h"

namespace blascope {
namespace {

/// Column-major: full, a triangle, a band or a packed triangle.
View makeRandomStorage(RandomGenerator& rng, ElementType type, Shape shape) {
  View view{.type = type, .shape = shape};
  const bool isSquare = shape.rows == shape.cols;
  const Index kind = rng.drawInteger(0, isSquare ? 4 : 2);
  if (kind < 2) view.rowStride = rng.pickOne({1, 1, 2, -1, -3});
  view.colStride =
      (shape.rows * std::abs(view.rowStride) + rng.pickOne({0, 0, 3})) * (kind < 2 ? rng.pickOne({1, 1, -1}) : 1);
  if (kind == 2) view.stored = {rng.drawInteger(0, shape.rows + 1), rng.drawInteger(0, shape.cols + 1)};
  if (kind > 2 || (kind == 2 && isSquare && rng.drawOneIn(2))) {
    const bool isLower = rng.drawOneIn(2);
    view.stored = view.stored.intersect(isLower ? Band::makeLower() : Band::makeUpper());
    view.mirror = rng.pickOne({Mirror::none, Mirror::symmetric, isComplex(type) ? Mirror::hermitian : Mirror::none});
    view.unitDiagonal = view.mirror == Mirror::none && rng.drawOneIn(2);
    if (view.unitDiagonal) (isLower ? view.stored.above : view.stored.below) = -1;
  }
  if (kind == 2)
    view.colStride =
        std::max<Index>(view.stored.below, 0) + std::max<Index>(view.stored.above, 0) + rng.pickOne({0, 2});
  if (kind == 4) view.packing = Packing::columnMajor;
  return view;
}

/// Offsets in elements from (0, 0). Packed elements are numbered column by column.
std::map<ElementIndex, Index> computeElementOffsets(const View& view) {
  std::map<ElementIndex, Index> offsets;
  Index packedOffset = 0;
  for (Index col = 0; col < view.shape.cols; ++col)
    for (Index row = 0; row < view.shape.rows; ++row) {
      const bool isStored = row - col <= view.stored.below && col - row <= view.stored.above;
      if (isStored)
        offsets[{0, row, col}] =
            view.packing == Packing::none ? row * view.rowStride + col * view.colStride : packedOffset;
      if (isStored || row == col) ++packedOffset;
    }
  return offsets;
}

}  // namespace

RandomView makeRandomView(RandomGenerator& rng, ElementType type, Shape shape, bool mayOverlap) {
  const bool isRowMajor = rng.drawOneIn(2);
  View view = makeRandomStorage(rng, type, isRowMajor ? shape.getTransposed() : shape);
  if (mayOverlap && view.isFullyStored() && rng.drawOneIn(3)) view.colStride = rng.drawInteger(-2, 2);
  const std::map<ElementIndex, Index> offsets = computeElementOffsets(view);
  Index minOffset = 0;
  Index maxOffset = 0;
  for (const auto& [index, offset] : offsets)
    minOffset = std::min(minOffset, offset), maxOffset = std::max(maxOffset, offset);
  const Index span = maxOffset - minOffset + 1;
  view.batchStride = mayOverlap && rng.drawOneIn(3) ? rng.drawInteger(0, span) : span + rng.pickOne({0, 0, 5});
  const Index batchExtent = (shape.batch - 1) * view.batchStride;
  if (rng.drawOneIn(4)) view.batchStride *= -1;
  const Index originOffset = rng.drawInteger(0, 3) - minOffset + (view.batchStride < 0 ? batchExtent : 0);
  view.origin = originOffset * getElementSize(type);

  RandomView result{isRowMajor ? view.getTransposed() : view, {}, (span + batchExtent + 3) * getElementSize(type)};
  for (Index batchIndex = 0; batchIndex < shape.batch; ++batchIndex)
    for (const auto& [index, offset] : offsets)
      result.addresses[isRowMajor ? ElementIndex{batchIndex, index.col, index.row}
                                  : ElementIndex{batchIndex, index.row, index.col}] =
          (originOffset + offset + batchIndex * view.batchStride) * getElementSize(type);
  return result;
}

Matrix fillRandomMatrix(RandomGenerator& rng, const RandomView& layout) {
  const auto hostBuffer = HostBuffer::allocate(layout.bytes);
  std::ranges::fill(hostBuffer->getBytes(), std::byte{0xff});
  for (const auto& [index, address] : layout.addresses)
    storeElement(layout.view.type,
                 {static_cast<double>(rng.drawInteger(-4, 4)), static_cast<double>(rng.drawInteger(-4, 4))},
                 hostBuffer->data() + address);
  return {hostBuffer, layout.view};
}

}  // namespace blascope

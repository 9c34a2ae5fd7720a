#include "engine/core/matrix/view.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

namespace blascope {
namespace {

// Invalid calls have sizes and strides whose products overflow 64 bits. This type holds every 64-bit integer exactly.
using ExtendedFloat = long double;

Index saturateIndex(ExtendedFloat value) {
  return static_cast<Index>(std::clamp<ExtendedFloat>(value, -Band::unbounded, Band::unbounded));
}

/// The number of elements of a `rows` × `cols` matrix that lie above `diagonal`.
ExtendedFloat countElementsAbove(Index diagonal, Index rows, Index cols) {
  const auto countTriangle = [](ExtendedFloat side) { return side > 0 ? side * (side + 1) / 2 : 0; };
  const ExtendedFloat side = static_cast<ExtendedFloat>(cols) - 1 - diagonal;
  return countTriangle(side) - countTriangle(side - rows) - countTriangle(side - cols);
}

}  // namespace

View View::makeContiguous(ElementType type, Shape shape, Order order) {
  const bool isRowMajor = order == Order::row;
  return {.type = type,
          .shape = shape,
          .rowStride = isRowMajor ? shape.cols : 1,
          .colStride = isRowMajor ? 1 : shape.rows,
          .batchStride = shape.rows * shape.cols};
}

View View::getTransposed() const {
  View view = *this;
  view.shape = shape.getTransposed();
  view.stored = stored.getTransposed();
  std::swap(view.rowStride, view.colStride);
  if (packing != Packing::none) view.packing = packing == Packing::rowMajor ? Packing::columnMajor : Packing::rowMajor;
  return view;
}

Band View::getNonzeroBand() const {
  const Index bandwidth = std::max(stored.below, stored.above);
  if (mirror != Mirror::none) return {bandwidth, bandwidth};
  return unitDiagonal ? Band{std::max<Index>(stored.below, 0), std::max<Index>(stored.above, 0)} : stored;
}

bool View::isRowMajorLike() const {
  if (packing != Packing::none) return packing == Packing::rowMajor;
  if (shape.rows == 1 || shape.cols == 1) return shape.cols > 1;
  return rowStride == 0 || (colStride != 0 && std::abs(static_cast<ExtendedFloat>(colStride)) <
                                                  std::abs(static_cast<ExtendedFloat>(rowStride)));
}

Range View::getExtent() const {
  if (countStoredElements() == 0) return {};
  ExtendedFloat minOffset = 0;
  ExtendedFloat maxOffset =
      static_cast<ExtendedFloat>(shape.rows) * (static_cast<ExtendedFloat>(shape.rows) + 1) / 2 - 1;
  if (packing == Packing::none) {
    // A linear map takes its extremes at the corners of the stored region.
    const Index rows = std::min(shape.rows, Band::unbounded);
    const Index firstCol = std::max<Index>(0, -stored.below);
    const Index lastCol = std::min(shape.cols - 1, rows - 1 + stored.above);
    maxOffset = -(minOffset = 1e60L);
    for (const Index corner : {firstCol, lastCol, stored.above, rows - 1 - stored.below}) {
      const Index col = std::clamp(corner, firstCol, lastCol);
      const Range storedRows = stored.getRowRange(col).intersect({0, rows});
      for (const Index row : {storedRows.begin, storedRows.end - 1}) {
        const ExtendedFloat offset =
            static_cast<ExtendedFloat>(row) * rowStride + static_cast<ExtendedFloat>(col) * colStride;
        minOffset = std::min(minOffset, offset);
        maxOffset = std::max(maxOffset, offset);
      }
    }
  } else if (unitDiagonal) {
    ++minOffset, --maxOffset;
  }
  const ExtendedFloat lastBatchOffset = static_cast<ExtendedFloat>(shape.batch - 1) * batchStride;
  (lastBatchOffset < 0 ? minOffset : maxOffset) += lastBatchOffset;
  const Index begin = saturateIndex(origin + minOffset * getElementSize(type));
  return {begin, std::max(begin + 1, saturateIndex(origin + (maxOffset + 1) * getElementSize(type)))};
}

Index View::countStoredElements() const {
  if (shape.empty()) return 0;
  const Band band = stored.intersect(shape);
  const ExtendedFloat matrixElementCount = static_cast<ExtendedFloat>(shape.rows) * shape.cols -
                                           countElementsAbove(band.above, shape.rows, shape.cols) -
                                           countElementsAbove(band.below, shape.cols, shape.rows);
  return saturateIndex(std::max<ExtendedFloat>(matrixElementCount, 0) * shape.batch);
}

bool View::hasDisjointStrides() const {
  if (shape.empty()) return true;
  if (packing != Packing::none || !isFullyStored()) {
    View batchEntry = *this;
    batchEntry.shape.batch = 1;
    const Index diagonalCount = std::min(stored.below + stored.above + 1, std::min(shape.rows, shape.cols));
    const bool areLinesDisjoint =
        packing != Packing::none || shape.isScalar() ||
        std::abs(rowStride + colStride) >= diagonalCount * std::min(std::abs(rowStride), std::abs(colStride));
    return areLinesDisjoint &&
           (shape.batch == 1 || std::abs(batchStride) * getElementSize(type) >= batchEntry.getExtent().size());
  }
  std::array<std::pair<ExtendedFloat, Index>, 3> axes{
      {{std::abs(static_cast<ExtendedFloat>(rowStride)), shape.rows},
       {std::abs(static_cast<ExtendedFloat>(colStride)), shape.cols},
       {std::abs(static_cast<ExtendedFloat>(batchStride)), shape.batch}}};
  std::sort(axes.begin(), axes.end());
  ExtendedFloat span = 1;
  for (const auto& [stride, count] : axes) {
    if (count > 1 && stride < span) return false;
    span += stride * (count - 1);
  }
  return true;
}

}  // namespace blascope

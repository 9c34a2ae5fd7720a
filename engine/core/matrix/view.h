#pragma once

#include <algorithm>

#include "engine/core/matrix/element_type.h"

namespace blascope {

/// A scalar is 1×1, a vector is a column, and a single matrix is a batch of one.
struct Shape {
  Index batch = 1, rows = 1, cols = 1;

  Index getElementCount() const { return batch * rows * cols; }
  bool empty() const { return batch <= 0 || rows <= 0 || cols <= 0; }
  bool isScalar() const { return rows == 1 && cols == 1; }
  Shape getTransposed() const { return {batch, cols, rows}; }
  bool operator==(const Shape&) const = default;
};

struct ElementIndex {
  Index batchIndex = 0, row = 0, col = 0;

  bool operator==(const ElementIndex&) const = default;
  auto operator<=>(const ElementIndex&) const = default;
};

/// A block of elements in one matrix of a batch.
struct Rect {
  Index batchIndex = 0, row = 0, col = 0, rows = 0, cols = 0;

  Index getElementCount() const { return rows * cols; }
  Rect getTransposed() const { return {batchIndex, col, row, cols, rows}; }
  bool operator==(const Rect&) const = default;
};

/// [begin, end)
struct Range {
  Index begin = 0, end = 0;

  Index size() const { return std::max<Index>(0, end - begin); }
  bool empty() const { return end <= begin; }
  Range intersect(Range other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
  bool isWithin(Range other) const { return empty() || (begin >= other.begin && end <= other.end); }
  bool operator==(const Range&) const = default;
};

/// The elements from `below` diagonals under the main diagonal to `above` over it. -1 excludes the main diagonal too.
struct Band {
  static constexpr Index unbounded = Index{1} << 60;
  Index below = unbounded, above = unbounded;

  static constexpr Band makeLower() { return {unbounded, 0}; }
  static constexpr Band makeUpper() { return {0, unbounded}; }

  bool contains(Index row, Index col) const { return row - col <= below && col - row <= above; }
  bool coversRect(const Rect& rect) const {
    return contains(rect.row + rect.rows - 1, rect.col) && contains(rect.row, rect.col + rect.cols - 1);
  }
  bool excludesRect(const Rect& rect) const {
    return rect.row - (rect.col + rect.cols - 1) > below || rect.col - (rect.row + rect.rows - 1) > above;
  }
  Band getTransposed() const { return {above, below}; }
  Band intersect(Band other) const { return {std::min(below, other.below), std::min(above, other.above)}; }
  /// The same elements of `shape`, in a normalized form for comparison.
  Band intersect(const Shape& shape) const { return intersect(Band{shape.rows - 1, shape.cols - 1}); }
  /// The band's rows in column `col`, before clipping to a shape.
  Range getRowRange(Index col) const { return {col - above, col + below + 1}; }
  bool operator==(const Band&) const = default;
};

enum class Order { col, row };
/// The value of an element outside the stored band whose transposed element is stored. All others are zero.
enum class Mirror { none, symmetric, hermitian };
enum class Packing { none, columnMajor, rowMajor };

/// A map from element indices to byte offsets. Band storage is strided too: its column stride is ld - 1.
struct View {
  ElementType type = ElementType::f64;
  Shape shape;
  Index origin = 0;  ///< The byte offset of element (0, 0) in the buffer.
  Index rowStride = 1, colStride = 1,
        batchStride = 0;            ///< In elements, between consecutive rows, columns or batch entries.
  Packing packing = Packing::none;  ///< If packed, row and column strides are unused.
  Band stored;
  Mirror mirror = Mirror::none;
  bool unitDiagonal = false;  ///< An unstored diagonal holds ones.
  bool conjugated = false;

  static View makeContiguous(ElementType type, Shape shape, Order order = Order::col);

  bool isStored(Index row, Index col) const { return stored.contains(row, col); }
  bool isFullyStored() const { return stored.coversRect({0, 0, 0, shape.rows, shape.cols}); }
  /// The byte offset of a stored element.
  Index getAddress(const ElementIndex& element) const {
    Index offset = element.row * rowStride + element.col * colStride;
    if (packing == Packing::columnMajor) offset = getPackedOffset(element.row, element.col, stored.below <= 0);
    if (packing == Packing::rowMajor) offset = getPackedOffset(element.col, element.row, stored.above <= 0);
    return origin + (offset + element.batchIndex * batchStride) * getElementSize(type);
  }

  View getTransposed() const;
  /// The elements that can be nonzero.
  Band getNonzeroBand() const;
  /// True if adjacent elements of a row are closer in memory than those of a column.
  bool isRowMajorLike() const;
  /// The half-open byte range of the stored elements, saturated at ±Band::unbounded.
  Range getExtent() const;
  Index countStoredElements() const;
  /// True if the strides alone prove that no two elements share an address.
  bool hasDisjointStrides() const;

  bool operator==(const View&) const = default;

 private:
  Index getPackedOffset(Index indexInLine, Index line, bool linesGrow) const {
    return indexInLine + (linesGrow ? line * (line + 1) : line * (2 * shape.rows - line - 1)) / 2;
  }
};

template <class Visit>
void forEachElement(const Shape& shape, Visit visit) {
  for (Index batchIndex = 0; batchIndex < shape.batch; ++batchIndex)
    for (Index row = 0; row < shape.rows; ++row)
      for (Index col = 0; col < shape.cols; ++col) visit(ElementIndex{batchIndex, row, col});
}

}  // namespace blascope

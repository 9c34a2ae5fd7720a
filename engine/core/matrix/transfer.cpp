#include "engine/core/matrix/transfer.h"

#include <algorithm>
#include <cstring>

#include "engine/core/matrix/codec.h"
#include "engine/core/matrix/number.h"

namespace blascope {
namespace {

/// True if every element of `rect` is stored explicitly, and lies within `memorySize` bytes.
bool isDirectlyStored(const View& view, const Rect& rect, Index memorySize) {
  if (!view.stored.coversRect(rect)) return false;
  const bool onDiagonal = !Band{0, 0}.excludesRect(rect);
  if (view.mirror == Mirror::hermitian && onDiagonal) return false;
  if (view.packing != Packing::none)
    return view.getAddress({rect.batchIndex, rect.row, rect.col}) >= 0 &&
           view.getAddress({rect.batchIndex, rect.row + rect.rows - 1, rect.col + rect.cols - 1}) +
                   getElementSize(view.type) <=
               memorySize;
  const Index rowSpanBytes = (rect.rows - 1) * view.rowStride * getElementSize(view.type);
  const Index colSpanBytes = (rect.cols - 1) * view.colStride * getElementSize(view.type);
  const Index first = view.getAddress({rect.batchIndex, rect.row, rect.col});
  return first + std::min<Index>(rowSpanBytes, 0) + std::min<Index>(colSpanBytes, 0) >= 0 &&
         first + std::max<Index>(rowSpanBytes, 0) + std::max<Index>(colSpanBytes, 0) + getElementSize(view.type) <=
             memorySize;
}

/// Calls copyElement(index in the tile, element offset from the start of `rect`), in a cache-friendly order.
template <class CopyElement>
void forEachStoredElement(const View& view, const Rect& rect, CopyElement copyElement) {
  const Index rows = rect.rows;
  const Index cols = rect.cols;
  const Index rowStride = view.rowStride;
  const Index colStride = view.colStride;
  if (view.packing != Packing::none) {
    const Index first = view.getAddress({rect.batchIndex, rect.row, rect.col});
    const bool isRowMajor = view.packing == Packing::rowMajor;
    for (Index line = 0; line < (isRowMajor ? rows : cols); ++line) {
      const ElementIndex firstElement{rect.batchIndex, rect.row + (isRowMajor ? line : 0),
                                      rect.col + (isRowMajor ? 0 : line)};
      const Index start = (view.getAddress(firstElement) - first) / getElementSize(view.type);
      for (Index i = 0; i < (isRowMajor ? cols : rows); ++i)
        copyElement(isRowMajor ? i * rows + line : line * rows + i, start + i);
    }
    return;
  }
  if (rowStride == 1 && rows > 1) {
    for (Index j = 0; j < cols; ++j)
      for (Index i = 0; i < rows; ++i) copyElement(j * rows + i, j * colStride + i);
    return;
  }
  constexpr Index rowBlockSize = 8;  // One cache line of the tile, and few enough access streams for any stride.
  Index firstRow = 0;
  for (; firstRow + rowBlockSize <= rows; firstRow += rowBlockSize)
    for (Index j = 0; j < cols; ++j)
      for (Index i = firstRow; i < firstRow + rowBlockSize; ++i)
        copyElement(j * rows + i, j * colStride + i * rowStride);
  for (; firstRow < rows; ++firstRow)
    for (Index j = 0; j < cols; ++j) copyElement(j * rows + firstRow, j * colStride + firstRow * rowStride);
}

/// Splits a `rect` that an edge of `band` crosses, so that most of it takes the fast path. Several columns are
/// bisected. A single column is split where it enters and leaves `band`, its transpose and the diagonal.
template <class Visit>
void forEachSubrect(const Band& band, const Rect& rect, Visit visit) {
  if (const Index leftCols = rect.cols / 2; leftCols > 0) {
    visit(Rect{rect.batchIndex, rect.row, rect.col, rect.rows, leftCols}, Index{0});
    visit(Rect{rect.batchIndex, rect.row, rect.col + leftCols, rect.rows, rect.cols - leftCols}, leftCols * rect.rows);
    return;
  }
  const Range storedRows = band.getRowRange(rect.col);
  const Range mirroredRows = band.getTransposed().getRowRange(rect.col);
  const Index end = rect.row + rect.rows;
  for (Index row = rect.row; row < end;) {
    Index next = end;
    for (const Index boundary :
         {storedRows.begin, storedRows.end, mirroredRows.begin, mirroredRows.end, rect.col, rect.col + 1})
      if (boundary > row) next = std::min(next, boundary);
    visit(Rect{rect.batchIndex, row, rect.col, next - row, 1}, row - rect.row);
    row = next;
  }
}

constexpr Index maxElementwiseCount = 8;

}  // namespace

template <class T>
void gatherTile(const Matrix& matrix, const Rect& rect, T* tile) {
  const View& view = matrix.view;
  if (rect.getElementCount() <= 0) return;
  if (matrix.bytes && isDirectlyStored(view, rect, matrix.bytes->size())) {
    const std::byte* first = matrix.bytes->data() + view.getAddress({rect.batchIndex, rect.row, rect.col});
    codec::visit(view.type, [&]<class Codec>(Codec) {
      forEachStoredElement(view, rect, [tile, first](Index index, Index element) {
        typename Codec::Bits bits;
        std::memcpy(&bits, first + element * Index{sizeof bits}, sizeof bits);
        tile[index] = convertValue<T>(Codec::decode(bits));
      });
    });
    if constexpr (std::is_same_v<T, Complex>)
      if (view.conjugated)
        std::transform(tile, tile + rect.getElementCount(), tile, [](Complex v) { return std::conj(v); });
    return;
  }
  if (view.getNonzeroBand().excludesRect(rect)) return void(std::fill_n(tile, rect.getElementCount(), T{}));
  if (view.mirror != Mirror::none && view.stored.excludesRect(rect) && view.stored.getTransposed().coversRect(rect)) {
    Matrix transposed = matrix.getTransposed();
    transposed.view.conjugated ^= view.mirror == Mirror::hermitian;
    return gatherTile(transposed, rect, tile);
  }
  forEachSubrect(view.stored, rect, [&](const Rect& subrect, Index start) {
    if (subrect != rect && subrect.getElementCount() > maxElementwiseCount)
      return gatherTile(matrix, subrect, tile + start);
    for (Index j = 0; j < subrect.cols; ++j)
      for (Index i = 0; i < subrect.rows; ++i)
        tile[start + j * subrect.rows + i] =
            convertValue<T>(matrix.at({subrect.batchIndex, subrect.row + i, subrect.col + j}));
  });
}

template <class T>
void scatterTile(const T* tile, const View& view, const Rect& rect, std::span<std::byte> memory) {
  if (rect.getElementCount() <= 0 || view.stored.excludesRect(rect)) return;
  if (isDirectlyStored(view, rect, std::ssize(memory))) {
    std::byte* first = memory.data() + view.getAddress({rect.batchIndex, rect.row, rect.col});
    codec::visit(view.type, [&]<class Codec>(Codec) {
      forEachStoredElement(view, rect, [tile, first](Index index, Index element) {
        using Value = decltype(Codec::decode({}));
        const typename Codec::Bits bits = Codec::encode(convertValue<Value>(tile[index]));
        std::memcpy(first + element * Index{sizeof bits}, &bits, sizeof bits);
      });
    });
    return;
  }
  forEachSubrect(view.stored, rect, [&](const Rect& subrect, Index start) {
    if (subrect != rect && subrect.getElementCount() > maxElementwiseCount)
      return scatterTile(tile + start, view, subrect, memory);
    for (Index j = 0; j < subrect.cols; ++j)
      for (Index i = 0; i < subrect.rows; ++i) {
        const ElementIndex element{subrect.batchIndex, subrect.row + i, subrect.col + j};
        if (!view.isStored(element.row, element.col)) continue;
        const Index address = view.getAddress(element);
        if (address < 0 || address + getElementSize(view.type) > std::ssize(memory)) continue;
        const Complex value = tile[start + j * subrect.rows + i];
        const bool isReal = view.mirror == Mirror::hermitian && element.row == element.col;
        storeElement(view.type, isReal ? value.real() : value, memory.data() + address);
      }
  });
}

template void gatherTile(const Matrix&, const Rect&, double*);
template void gatherTile(const Matrix&, const Rect&, Complex*);
template void scatterTile(const double*, const View&, const Rect&, std::span<std::byte>);
template void scatterTile(const Complex*, const View&, const Rect&, std::span<std::byte>);

}  // namespace blascope

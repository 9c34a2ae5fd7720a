#include "engine/analysis/diff/tensor_slice.h"

#include <numeric>

#include "engine/core/base/parallel.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"

namespace blascope {
namespace {

/// Maps the elements of a slice to flat indices.
struct SliceIndexer {
  SliceIndexer(const TensorSlice& slice, const Extents& tensorShape) : shape(slice.getMatrixShape(tensorShape)) {
    const Extents strides = computeRowMajorStrides(tensorShape), first = slice.getTensorIndex({});
    origin = std::inner_product(first.begin(), first.end(), strides.begin(), Index{0});
    rowStride = slice.rowAxis < 0 ? 0 : strides[slice.rowAxis];
    columnStride = slice.columnAxis < 0 ? 0 : strides[slice.columnAxis];
  }

  Index getFlatIndex(Index row, Index column) const { return origin + row * rowStride + column * columnStride; }

  /// Calls `visit` with each flat index and its column-major offset in the slice, on all cores.
  template <class Visit>
  void visitElements(const TaskContext& task, const Visit& visit) const {
    constexpr Index stripWidth = 16;  // Both the row-major reads and the column-major writes stay in the cache.
    parallelFor(ceilDiv(shape.cols, stripWidth), [&](Index strip) {
      task.throwIfStopped();
      for (Index row = 0; row < shape.rows; ++row)
        for (Index column = strip * stripWidth; column < std::min((strip + 1) * stripWidth, shape.cols); ++column)
          visit(getFlatIndex(row, column), column * shape.rows + row);
    });
  }

  Shape shape;
  Index origin, rowStride, columnStride;
};

ElementStatus getElementStatus(const DiffScan& scan, Index index) {
  if (!scan.isMismatch(index)) return element_status::match;
  const Complex actual = scan.getActual(index);
  if (isFinite(actual)) return element_status::fromDifference(scan.computeDifference(index));
  return isNan(actual) ? element_status::nan : element_status::infinite;
}

/// Holds each element's limit as the magnitude of a formula that only reads it.
Tolerance makeSliceTolerance(const DiffScan& scan, const SliceIndexer& indexer, const TaskContext& task) {
  constexpr double factor = 0x1p-64;  // A magnitude may not be below the element's own.
  const auto buffer = HostBuffer::allocate(indexer.shape.getElementCount() * Index{sizeof(double)});
  indexer.visitElements(task, [&](Index index, Index offset) {
    buffer->as<double>()[offset] = scan.getLimit(index).getTotal() / factor;
  });
  const Matrix limits{buffer, View::makeContiguous(ElementType::f64, indexer.shape)};
  return {.magnitude = std::make_shared<const Magnitude>(Formula::fromSymbol(0), std::vector{limits}, limits),
          .factor = factor};
}

}  // namespace

TensorSlice TensorSlice::fromIndex(Extents index) {
  const int rank = static_cast<int>(index.size());
  return {std::max(rank - 2, -1), rank - 1, std::move(index)};
}

Shape TensorSlice::getMatrixShape(const Extents& shape) const {
  return {1, rowAxis < 0 ? 1 : shape[rowAxis], columnAxis < 0 ? 1 : shape[columnAxis]};
}

Extents TensorSlice::getTensorIndex(const ElementIndex& element) const {
  Extents tensorIndex = index;
  if (rowAxis >= 0) tensorIndex[rowAxis] = element.row;
  if (columnAxis >= 0) tensorIndex[columnAxis] = element.col;
  return tensorIndex;
}

ElementIndex TensorSlice::getElementIndex(const Extents& tensorIndex) const {
  return {0, rowAxis < 0 ? 0 : tensorIndex[rowAxis], columnAxis < 0 ? 0 : tensorIndex[columnAxis]};
}

std::string TensorSlice::formatSubscript() const {
  std::vector<std::string> parts;
  for (int axis = 0; axis < std::ssize(index); ++axis)
    parts.push_back(axis == rowAxis || axis == columnAxis ? ":" : std::to_string(index[axis]));
  return parts.size() > 2 ? "[" + joinStrings(parts, ", ") + "]" : "";
}

TensorSlice getWorstSlice(const TensorDiff& diff) {
  return TensorSlice::fromIndex(diff.worstElements.empty() ? Extents(diff.expected.getRank())
                                                           : diff.worstElements[0].index);
}

Matrix extractSlice(const Tensor& tensor, const TensorSlice& slice, const TaskContext& task) {
  const bool hasComplexValues = isComplex(tensor.getType());
  const ElementType type = findElementTypeByName(getName(tensor.getType()))
                               .value_or(hasComplexValues                       ? ElementType::cf32
                                         : getElementSize(tensor.getType()) < 4 ? ElementType::f32
                                                                                : ElementType::f64);
  const SliceIndexer indexer(slice, tensor.getShape());
  const Tensor components = tensor.viewAsReal();
  const auto buffer = HostBuffer::allocate(indexer.shape.getElementCount() * getElementSize(type));
  indexer.visitElements(task, [&](Index index, Index offset) {
    storeElement(type, {tensor.getValue(index), hasComplexValues ? components.getValue(2 * index + 1) : 0},
                 buffer->data() + offset * getElementSize(type));
  });
  return {buffer, View::makeContiguous(type, indexer.shape)};
}

Comparison compareSlice(const DiffScan& scan, const TensorSlice& slice, const TaskContext& task) {
  const SliceIndexer indexer(slice, scan.getExpectedTensor().getShape());
  Comparison comparison{.reference = extractSlice(scan.getExpectedTensor(), slice, task),
                        .result = extractSlice(scan.getActualTensor(), slice, task)};
  comparison.range = computeValueRange(comparison.reference, task);
  comparison.elementCount = indexer.shape.getElementCount();
  comparison.tolerance = makeSliceTolerance(scan, indexer, task);
  const auto buffer = HostBuffer::allocate(comparison.elementCount * Index{sizeof(ElementStatus)});
  const std::span statuses(buffer->as<ElementStatus>(), comparison.elementCount);
  indexer.visitElements(task, [&](Index index, Index offset) { statuses[offset] = getElementStatus(scan, index); });
  ElementStatus worstFinite = element_status::match;
  for (const ElementStatus status : statuses) {
    comparison.mismatchCount += element_status::isMismatch(status) ? 1 : 0;
    comparison.nonFiniteCount += status >= element_status::infinite ? 1 : 0;
    if (status < element_status::infinite) worstFinite = std::max(worstFinite, status);
  }
  const Index worstOffset = std::ranges::max_element(statuses) - statuses.begin();
  comparison.worstElement = {0, worstOffset % indexer.shape.rows, worstOffset / indexer.shape.rows};
  comparison.maxDifference = element_status::isMismatch(worstFinite) ? element_status::toDifference(worstFinite) : 0;
  comparison.isMatch = comparison.mismatchCount == 0;
  comparison.statuses = ElementStatusPyramid(indexer.shape, buffer, !comparison.isMatch, task);
  return comparison;
}

SliceThumbnail computeThumbnail(const DiffScan& scan, const TensorSlice& slice, Index maxExtent) {
  const SliceIndexer indexer(slice, scan.getExpectedTensor().getShape());
  const Shape& shape = indexer.shape;
  const Index rowCount = std::min(shape.rows, maxExtent), columnCount = std::min(shape.cols, maxExtent);
  const std::vector<double> zeros(rowCount * columnCount);
  SliceThumbnail thumbnail{columnCount, zeros, zeros, zeros};
  const auto toReal = [&](Complex value) { return scan.hasComplexValues() ? computeAbs(value) : value.real(); };
  parallelFor(rowCount * columnCount, [&](Index pixel) {
    const Index pixelRow = pixel / columnCount, pixelColumn = pixel % columnCount;
    Index shown = indexer.getFlatIndex(pixelRow * shape.rows / rowCount, pixelColumn * shape.cols / columnCount);
    double maxRatio = 0;
    for (Index row = pixelRow * shape.rows / rowCount; row < (pixelRow + 1) * shape.rows / rowCount; ++row)
      for (Index column = pixelColumn * shape.cols / columnCount; column < (pixelColumn + 1) * shape.cols / columnCount;
           ++column) {
        const Index index = indexer.getFlatIndex(row, column);
        const double ratio =
            scan.isMismatch(index) ? scan.computeDifference(index) / scan.getLimit(index).getTotal() : 0;
        if (ratio > maxRatio) maxRatio = ratio, shown = index;
      }
    thumbnail.expected[pixel] = toReal(scan.getExpected(shown));
    thumbnail.actual[pixel] = toReal(scan.getActual(shown));
    thumbnail.errorRatios[pixel] = maxRatio;
  });
  return thumbnail;
}

}  // namespace blascope

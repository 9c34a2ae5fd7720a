#include <cstdint>

#include "engine/core/matrix/codec.h"
#include "engine/core/matrix/tiling.h"
#include "engine/math/reference/node.h"

// Conversions between a matrix and its block scales or bit mask, which have fewer elements.
namespace blascope {
namespace {

/// Makes a matrix of `shape` from `computeElement(column, row)`, where `column` is the real part of column
/// col / `colDivisor` of `source`.
template <class ComputeElement>
Matrix mapColumns(const Node& source, Shape shape, Index colDivisor, const TaskContext& task,
                  ComputeElement computeElement) {
  const Node realPart{.op = Formula::Op::real, .shape = source.shape, .left = std::make_shared<Node>(source)};
  const Matrix values = evaluateNode(source.complex ? realPart : source, source.shape, task);
  shape.batch = source.shape.batch;
  const auto buffer = HostBuffer::allocate(shape.getElementCount() * Index{sizeof(double)});
  Tiling(shape).forEachTile(task, [&](const Rect& tile, Index) {
    for (Index col = tile.col; col < tile.col + tile.cols; ++col) {
      const auto* column = reinterpret_cast<const double*>(
          values.bytes->data() + values.view.getAddress({tile.batchIndex, 0, col / colDivisor}));
      double* out = buffer->as<double>() + (tile.batchIndex * shape.cols + col) * shape.rows;
      for (Index row = tile.row; row < tile.row + tile.rows; ++row) out[row] = computeElement(column, row);
    }
  });
  return {buffer, View::makeContiguous(ElementType::f64, shape)};
}

}  // namespace

Matrix expandBlockScales(const Node& scales, Shape shape, const TaskContext& task) {
  const bool hasScalePerRow = scales.shape.rows == shape.rows;
  return mapColumns(
      scales, shape, scales.shape.cols == shape.cols ? 1 : scaleBlockSize, task,
      [&](const double* column, Index row) { return column[hasScalePerRow ? row : row / scaleBlockSize]; });
}

Matrix packNonNegativeBits(const Node& node, const TaskContext& task) {
  const Shape shape{1, ceilDiv(node.shape.rows, maskRowsPerByte), node.shape.cols};
  return mapColumns(node, shape, 1, task, [&](const double* column, Index row) {
    unsigned bits = 0;
    for (Index bit = 0; bit < std::min(maskRowsPerByte, node.shape.rows - row * maskRowsPerByte); ++bit)
      bits |= column[row * maskRowsPerByte + bit] >= 0 ? 1U << bit : 0;
    return static_cast<double>(static_cast<std::int8_t>(bits));
  });
}

Matrix unpackBits(const Node& mask, Shape shape, const TaskContext& task) {
  return mapColumns(mask, shape, 1, task, [](const double* column, Index row) {
    const double byte = column[row / maskRowsPerByte];
    return std::isnan(byte) ? byte : codec::Integer<std::int8_t>::encode(byte) >> row % maskRowsPerByte & 1;
  });
}

}  // namespace blascope

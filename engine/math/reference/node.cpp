#include "engine/math/reference/node.h"

#include "engine/core/base/parallel.h"
#include "engine/core/matrix/number.h"
#include "engine/core/matrix/tiling.h"
#include "engine/core/matrix/transfer.h"
#include "engine/math/reference/cpu_blas.h"

namespace blascope {
namespace {

using Op = Formula::Op;

template <class T, class Function>
void mapTile(const Node& source, const Rect& rect, T* out, const TileContext& context, Function function) {
  dispatchTileType(source.complex, [&]<class In>(In) {
    const Index elementCount = rect.getElementCount();
    const ScratchBuffer<In> input(elementCount);
    computeTile(source, rect, input.data(), context);
    for (Index i = 0; i < elementCount; ++i) out[i] = convertValue<T>(function(input[i]));
  });
}

/// A real factor scales both parts, so that an infinite part does not make the other NaN.
template <class T>
void multiplyTile(const Node& node, const Rect& rect, T* out, const TileContext& context) {
  const bool isLeftFactor = node.left->op == Op::number || (node.right->complex && !node.left->complex);
  const Node& factor = isLeftFactor ? *node.left : *node.right;
  computeTile(isLeftFactor ? *node.right : *node.left, rect, out, context);
  const Index elementCount = rect.getElementCount();
  dispatchTileType(factor.complex && std::is_same_v<T, Complex>, [&]<class Factor>(Factor) {
    const auto scaleValue = [](T value, Factor multiplier) {
      if constexpr (std::is_same_v<T, Factor>)
        return multiplyScalars(value, multiplier);
      else
        return convertValue<T>(value * multiplier);
    };
    if (factor.op == Op::number) {
      const auto multiplier = convertValue<Factor>(factor.value);
      for (Index i = 0; i < elementCount; ++i) out[i] = scaleValue(out[i], multiplier);
      return;
    }
    const ScratchBuffer<Factor> factors(elementCount);
    computeTile(factor, rect, factors.data(), context);
    for (Index i = 0; i < elementCount; ++i) out[i] = scaleValue(out[i], factors[i]);
  });
}

/// For `divide`, and for `applyMask`, whose right argument is 0 or 1.
template <class T>
void combineTiles(const Node& node, const Rect& rect, T* out, const TileContext& context) {
  const Index elementCount = rect.getElementCount();
  const ScratchBuffer<T> right(elementCount);
  computeTile(*node.left, rect, out, {context.task});
  computeTile(*node.right, rect, right.data(), {context.task});
  for (Index i = 0; i < elementCount; ++i)
    out[i] = node.op == Op::divide ? out[i] / right[i] : (right[i] == 1.0 ? out[i] : right[i]);
}

}  // namespace

// Tiles of a product cost least when they are large and keep every core busy to the end.
Index chooseProductTileSize(const Shape& shape, bool complex) {
  constexpr double loadingCost = 80;  // Loading one line of a panel costs as much as this many of its products.
  const auto estimateCost = [&](Index tileSize) {
    const double rows = static_cast<double>(std::min(tileSize, shape.rows));
    const double cols = static_cast<double>(std::min(tileSize, shape.cols));
    const Index waveCount =
        ceilDiv(shape.batch * ceilDiv(shape.rows, tileSize) * ceilDiv(shape.cols, tileSize), getThreadCount());
    return static_cast<double>(waveCount) * (rows * cols + loadingCost * (rows + cols) / 2);
  };
  Index bestSize = 64;
  for (Index tileSize = bestSize; tileSize <= (complex ? 512 : 1024); tileSize += 32)
    if (estimateCost(tileSize) <= estimateCost(bestSize)) bestSize = tileSize;
  return bestSize;
}

NodePtr makeLeafNode(const Matrix& matrix) {
  const View& view = matrix.view;
  if (view.shape == Shape{}) {
    const Complex value = matrix.at({});
    return std::make_shared<Node>(Node{.op = Op::number, .complex = value.imag() != 0, .value = value});
  }
  return std::make_shared<Node>(
      Node{.shape = view.shape, .complex = isComplex(view.type), .nonzero = view.getNonzeroBand(), .matrix = matrix});
}

template <class T>
void computeTile(const Node& node, const Rect& rect, T* out, const TileContext& context) {
  const Index elementCount = rect.getElementCount();
  if (node.op == Op::number) return void(std::fill_n(out, elementCount, convertValue<T>(node.value)));
  const Rect sourceRect{node.shape.batch == 1 ? 0 : rect.batchIndex, node.shape.rows == 1 ? 0 : rect.row,
                        node.shape.cols == 1 ? 0 : rect.col, node.shape.rows == 1 ? 1 : rect.rows,
                        node.shape.cols == 1 ? 1 : rect.cols};
  if (sourceRect.getElementCount() != elementCount) {
    const ScratchBuffer<T> sourceTile(sourceRect.getElementCount());
    computeTile(node, sourceRect, sourceTile.data(), context);
    for (Index j = 0; j < rect.cols; ++j)
      for (Index i = 0; i < rect.rows; ++i)
        out[j * rect.rows + i] =
            sourceTile[(sourceRect.cols == 1 ? 0 : j * sourceRect.rows) + (sourceRect.rows == 1 ? 0 : i)];
    return;
  }
  // A function of a partial sum is no bound of its value, so `maxTermCount` does not apply.
  if (const RealFunction function = getRealFunction(node.op))
    return mapTile(*node.left, sourceRect, out, {context.task}, [&](auto v) { return function(std::real(v)); });
  switch (node.op) {
    case Op::conj: return mapTile(*node.left, sourceRect, out, context, [](auto v) { return std::conj(v); });
    case Op::real: return mapTile(*node.left, sourceRect, out, context, [](auto v) { return std::real(v); });
    case Op::imag: return mapTile(*node.left, sourceRect, out, context, [](auto v) { return std::imag(v); });
    case Op::abs: return mapTile(*node.left, sourceRect, out, context, [](auto v) { return computeAbs(v); });
    case Op::reciprocal: return mapTile(*node.left, sourceRect, out, context, [](auto v) { return 1.0 / v; });
    case Op::divide:
    case Op::applyMask: return combineTiles(node, sourceRect, out, context);
    case Op::elementwise: return multiplyTile(node, sourceRect, out, context);
    case Op::add: {
      const ScratchBuffer<T> addend(elementCount);
      computeTile(*node.left, sourceRect, out, context);
      computeTile(*node.right, sourceRect, addend.data(), context);
      for (Index i = 0; i < elementCount; ++i) out[i] += addend[i];
      return;
    }
    case Op::product:
      return computeProductTile(*node.left, *node.right, sourceRect, {0, context.maxTermCount}, out, context.task);
    default: return gatherTile(node.matrix, sourceRect, out);
  }
}

template void computeTile(const Node&, const Rect&, double*, const TileContext&);
template void computeTile(const Node&, const Rect&, Complex*, const TileContext&);

void writeNode(const Node& node, const View& target, std::span<std::byte> memory, const TaskContext& task) {
  constexpr Index maxShortSumLength = 16;
  constexpr Index maxSerialWork = Index{1} << 20;
  const Shape& shape = target.shape;
  const bool isComputeBound =
      node.sumLength > maxShortSumLength &&
      static_cast<double>(shape.getElementCount()) * static_cast<double>(node.sumLength) > maxSerialWork;
  const Index tileSize = isComputeBound ? chooseProductTileSize(shape, node.complex) : Tiling::cacheTileSize;
  const Tiling tiling(shape, target.stored, tileSize, 1 + node.sumLength / 8);
  dispatchTileType(node.complex, [&]<class T>(T) {
    tiling.forEachTile(task, [&](const Rect& rect, Index) {
      const ScratchBuffer<T> tile(rect.getElementCount());
      computeTile(node, rect, tile.data(), {task});
      scatterTile(tile.data(), target, rect, memory);
    });
  });
}

Matrix evaluateNode(const Node& node, const Shape& shape, const TaskContext& task, Band requestedBand) {
  View view = View::makeContiguous(node.complex ? ElementType::cf64 : ElementType::f64, shape);
  const auto buffer = HostBuffer::allocate(shape.getElementCount() * getElementSize(view.type));
  view.stored = requestedBand;
  writeNode(node, view, buffer->getBytes(), task);
  return {buffer, view};
}

}  // namespace blascope

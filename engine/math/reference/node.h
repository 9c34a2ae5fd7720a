#pragma once

#include <memory>

#include "engine/core/base/task_context.h"
#include "engine/core/matrix/matrix.h"
#include "engine/math/expression/formula.h"

// The tree that an Expression computes tiles from. Transposes have been pushed into the leaves' views.
namespace blascope {

struct Node;
using NodePtr = std::shared_ptr<const Node>;

struct Node {
  /// `symbol` reads `matrix`, and `number` is `value`. Scaling is `elementwise`, so `product` is a matrix product.
  Formula::Op op = Formula::Op::symbol;
  Shape shape;  ///< An axis of length 1 is broadcast to any rect.
  bool complex = false;
  Band nonzero;
  Index sumLength = 0;  ///< The number of terms in the node's longest sum.
  Matrix matrix;
  Complex value;
  NodePtr left, right;
};

NodePtr makeLeafNode(const Matrix& matrix);

struct TileContext {
  const TaskContext& task;
  Index maxTermCount = Band::unbounded;
};

/// T may be double only if the node is real.
template <class T>
void computeTile(const Node& node, const Rect& rect, T* out, const TileContext& context);

/// Computes the tile `rect` of left·right, summed only over `terms`.
template <class T>
void computeProductTile(const Node& left, const Node& right, const Rect& rect, Range terms, T* out,
                        const TaskContext& task);

/// The side of the square tiles in which a large product of `shape` is computed.
Index chooseProductTileSize(const Shape& shape, bool complex);

void writeNode(const Node& node, const View& target, std::span<std::byte> memory, const TaskContext& task);
Matrix evaluateNode(const Node& node, const Shape& shape, const TaskContext& task, Band requestedBand = {});

/// Returns a \ b.
Matrix solveSystem(const Node& a, const Node& b, const TaskContext& task);

/// Returns one value for each batch entry.
Matrix reduceNode(Formula::Op reduction, const Node& node, const TaskContext& task);
/// Applies rowSum, rowMean or rowMax. A maximum is NaN if any value is.
Matrix reduceRows(Formula::Op reduction, const Node& node, const TaskContext& task);
/// One row for each batch entry: the largest finite value of each column of a real node.
Matrix computeColumnMaxima(const Node& node, const TaskContext& task);

/// For blockscale(): the scale of each element of a matrix of `shape`.
Matrix expandBlockScales(const Node& scales, Shape shape, const TaskContext& task);
/// For relumask(): signed bytes with a bit set for each non-negative element.
Matrix packNonNegativeBits(const Node& node, const TaskContext& task);
/// For applymask(): the bit, 0 or 1, of each element of a matrix of `shape`.
Matrix unpackBits(const Node& mask, Shape shape, const TaskContext& task);

}  // namespace blascope

#include "engine/core/base/parallel.h"
#include "engine/core/matrix/tiling.h"
#include "engine/core/matrix/transfer.h"
#include "engine/math/reference/cpu_blas.h"
#include "engine/math/reference/node.h"

namespace blascope {
namespace {

/// Block substitution for some columns of one batch entry. `unknowns` reads what has been written to `memory`.
template <class T>
void substituteBlocks(const Node& a, const Node& b, const Node& unknowns, const Rect& columns,
                      std::span<std::byte> memory, const TaskContext& task) {
  const Index blockSize = std::clamp<Index>(a.nonzero.below + a.nonzero.above, 16, 192);
  const Index n = columns.rows;
  const bool lower = a.nonzero.above <= 0;
  for (Index solvedCount = 0; solvedCount < n; solvedCount += blockSize) {
    const Index size = std::min(blockSize, n - solvedCount);
    const Rect rect{columns.batchIndex, lower ? solvedCount : n - solvedCount - size, columns.col, size, columns.cols};
    const ScratchBuffer<T> rightHandSide(rect.getElementCount());
    const ScratchBuffer<T> workspace(std::max(rect.getElementCount(), size * size));
    computeTile(b, rect, rightHandSide.data(), {task});
    computeProductTile(a, unknowns, rect, lower ? Range{0, solvedCount} : Range{n - solvedCount, n}, workspace.data(),
                       task);
    for (Index i = 0; i < rect.getElementCount(); ++i) rightHandSide[i] -= workspace[i];
    computeTile(a, {rect.batchIndex, rect.row, rect.row, size, size}, workspace.data(), {task});
    solveTriangular(workspace.data(), lower, size, rect.cols, rightHandSide.data());
    scatterTile(rightHandSide.data(), unknowns.matrix.view, rect, memory);
  }
}

}  // namespace

Matrix solveSystem(const Node& a, const Node& b, const TaskContext& task) {
  const Shape shape{a.shape.batch == 1 ? b.shape.batch : a.shape.batch, b.shape.rows, b.shape.cols};
  const bool complex = a.complex || b.complex;
  const View view = View::makeContiguous(complex ? ElementType::cf64 : ElementType::f64, shape);
  const auto buffer = HostBuffer::allocate(shape.getElementCount() * getElementSize(view.type));
  const Node unknowns{.shape = shape, .complex = complex, .matrix = {buffer, view}};
  if (shape.empty()) return unknowns.matrix;

  const bool isTriangular = a.nonzero.above <= 0 || a.nonzero.below <= 0;
  const Index width = isTriangular ? std::clamp<Index>(ceilDiv(shape.cols, getThreadCount()), 32, 512) : shape.cols;
  const Index panelCount = ceilDiv(shape.cols, width);
  dispatchTileType(complex, [&]<class T>(T) {
    parallelFor(shape.batch * panelCount, [&](Index taskIndex) {
      task.reportProgress(static_cast<double>(taskIndex) / static_cast<double>(shape.batch * panelCount));
      const Index col = taskIndex % panelCount * width;
      const Rect columns{taskIndex / panelCount, 0, col, shape.rows, std::min(width, shape.cols - col)};
      if (isTriangular) return substituteBlocks<T>(a, b, unknowns, columns, buffer->getBytes(), task);
      const auto factors = HostBuffer::allocate(shape.rows * shape.rows * getElementSize(view.type));
      T* values = buffer->as<T>() + columns.batchIndex * columns.getElementCount();
      computeTile(a, {columns.batchIndex, 0, 0, shape.rows, shape.rows}, factors->as<T>(), {task});
      computeTile(b, columns, values, {task});
      solveGeneral(factors->as<T>(), shape.rows, shape.cols, values);
    });
  });
  return unknowns.matrix;
}

}  // namespace blascope

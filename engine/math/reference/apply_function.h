#pragma once

#include "engine/core/base/task_context.h"
#include "engine/core/matrix/matrix.h"
#include "engine/core/matrix/transfer.h"
#include "engine/math/expression/dense_algorithms.h"
#include "engine/math/expression/matrix_function.h"

namespace blascope {

/// One batch entry of `matrix`. A batch of one is broadcast.
template <class T>
dense::Block<T> loadBlock(const Matrix& matrix, Index batchIndex) {
  const Shape& shape = matrix.getShape();
  dense::Block<T> block(shape.rows, shape.cols);
  if (!shape.empty())
    gatherTile(matrix, {shape.batch == 1 ? 0 : batchIndex, 0, 0, shape.rows, shape.cols}, block.elements.data());
  return block;
}

/// Evaluates `function` for each batch entry, on all cores.
Matrix applyMatrixFunction(const MatrixFunction& function, std::span<const Matrix> arguments, const TaskContext& task);

}  // namespace blascope

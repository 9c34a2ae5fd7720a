#include "engine/math/reference/apply_function.h"

#include <algorithm>

#include "engine/core/base/parallel.h"
#include "engine/core/base/transform.h"

namespace blascope {

Matrix applyMatrixFunction(const MatrixFunction& function, std::span<const Matrix> arguments, const TaskContext& task) {
  const Shape shape = function.computeShape(transformToVector(arguments, &Matrix::getShape));
  const bool hasComplexArgument =
      std::ranges::any_of(arguments, [](const Matrix& argument) { return isComplex(argument.view.type); });
  const View view =
      View::makeContiguous(hasComplexArgument && !function.isReal ? ElementType::cf64 : ElementType::f64, shape);
  const auto buffer = HostBuffer::allocate(shape.getElementCount() * getElementSize(view.type));
  const auto applyAlgorithm = [&]<class T>(MatrixFunction::Algorithm<T> algorithm) {
    parallelFor(shape.empty() ? 0 : shape.batch, [&](Index batchIndex) {
      task.throwIfStopped();
      const dense::Block<T> result = algorithm(
          transformToVector(arguments, [&](const Matrix& argument) { return loadBlock<T>(argument, batchIndex); }));
      scatterTile(result.elements.data(), view, {batchIndex, 0, 0, shape.rows, shape.cols}, buffer->getBytes());
    });
  };
  hasComplexArgument ? applyAlgorithm(function.complexAlgorithm) : applyAlgorithm(function.realAlgorithm);
  return {buffer, view};
}

}  // namespace blascope

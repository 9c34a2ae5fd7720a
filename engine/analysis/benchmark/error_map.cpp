#include "engine/analysis/benchmark/error_map.h"

#include <mutex>

#include "engine/analysis/check/budget.h"
#include "engine/analysis/check/tolerance.h"
#include "engine/core/matrix/number.h"
#include "engine/core/matrix/tiling.h"
#include "engine/core/matrix/transfer.h"
#include "engine/model/case/buffer_init.h"

namespace blascope {

Matrix computeUnroundedReference(const Case& source, const TaskContext& task) {
  Case doubleCase = source;
  for (Operand& operand : doubleCase.operands) {
    if (!isInteger(operand.type)) operand.type = toDoublePrecision(operand.type);
    operand.resetByteCounts();
  }
  const ResolvedCase resolved = resolveData(doubleCase);
  requireMemory(resolved, {}, false);
  std::vector<Matrix> inputs;
  inputs.reserve(resolved.operands.size());
  for (int i = 0; i < std::ssize(resolved.operands); ++i)
    inputs.push_back(resolved.operands[i].isReadBySpecification ? makeFullMatrix(resolved, i, task)
                                                                : Matrix{nullptr, resolved.operands[i].view});
  const Assignment assignment = getSpecificationToCompute(resolved)[0];
  const View& view = resolved.operands[assignment.target].view;
  return Expression(assignment.value, inputs, task).toMatrix(view.shape, task, view.stored);
}

ErrorMap computeErrorMap(const Matrix& result, const Matrix& reference, const TaskContext& task) {
  const Shape& shape = reference.getShape();
  ErrorMap map{std::min(shape.rows, ErrorMap::maxSide), std::min(shape.cols, ErrorMap::maxSide)};
  map.maxLevels.resize(map.rows * map.cols);
  map.histogram.resize(ErrorMap::levelCount);
  const double referenceRms = computeValueRange(reference, task).rootMeanSquare;
  const double scale = referenceRms > 0 ? 1 / referenceRms : 1;
  double sumOfSquares = 0;
  Index elementCount = 0;
  std::mutex mutex;
  Tiling(shape, result.view.stored).forEachTile(task, [&](const Rect& tile, Index) {
    const ScratchBuffer<Complex> actual(tile.getElementCount());
    const ScratchBuffer<Complex> expected(tile.getElementCount());
    const ScratchBuffer<double> errors(tile.getElementCount());
    const ScratchBuffer<int> levels(tile.getElementCount());
    gatherTile(result, tile, actual.data());
    gatherTile(reference, tile, expected.data());
    for (Index i = 0; i < tile.getElementCount(); ++i) {
      errors[i] = isFinite(actual[i] - expected[i]) ? computeAbs(actual[i] - expected[i]) * scale
                                                    : std::numeric_limits<double>::infinity();
      levels[i] = ErrorMap::toLevel(errors[i]);
    }
    const std::lock_guard lock(mutex);
    for (Index col = tile.col, i = 0; col < tile.col + tile.cols; ++col)
      for (Index row = tile.row; row < tile.row + tile.rows; ++row, ++i) {
        if (!result.view.isStored(row, col)) continue;
        int& maxLevel = map.maxLevels[row * map.rows / shape.rows * map.cols + col * map.cols / shape.cols];
        maxLevel = std::max(maxLevel, levels[i]);
        ++map.histogram[levels[i]];
        ++elementCount;
        sumOfSquares += errors[i] * errors[i];
        map.maxError = std::max(map.maxError, errors[i]);
      }
  });
  map.rmsError = std::sqrt(sumOfSquares / static_cast<double>(std::max<Index>(elementCount, 1)));
  return map;
}

}  // namespace blascope

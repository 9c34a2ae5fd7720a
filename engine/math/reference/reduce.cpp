#include <cmath>
#include <limits>
#include <mutex>
#include <numeric>

#include "engine/core/base/parallel.h"
#include "engine/core/matrix/tiling.h"
#include "engine/math/reference/node.h"

namespace blascope {
namespace {

struct PartialReduction {
  Complex sum;
  long double sumOfSquares = 0;  ///< Wide enough for the square of any double.
  double bestValue = 0;
  Index bestIndex = -1;

  /// Ties keep the lowest `index`, and NaN is ignored.
  void updateBest(double value, Index index) {
    if (std::isnan(value) || index < 0) return;
    if (bestIndex < 0 || value > bestValue || (value == bestValue && index < bestIndex))
      bestValue = value, bestIndex = index;
  }
};

template <class T>
void reduceTile(Formula::Op reduction, const T* tile, const Rect& rect, Index width, PartialReduction& partial) {
  if (reduction == Formula::Op::sum) return void(partial.sum += std::reduce(tile, tile + rect.getElementCount()));
  if (reduction == Formula::Op::norm) {
    const auto* components = reinterpret_cast<const double*>(tile);
    const auto* end = reinterpret_cast<const double*>(tile + rect.getElementCount());
    const double tileSum = std::transform_reduce(components, end, components, 0.0);
    if (tileSum > 1e-250 && tileSum < 1e250) return void(partial.sumOfSquares += tileSum);
    for (; components != end; ++components) partial.sumOfSquares += static_cast<long double>(*components) * *components;
    return;
  }
  const double sign = reduction == Formula::Op::argmax ? 1 : -1;
  for (Index j = 0; j < rect.cols; ++j)
    for (Index i = 0; i < rect.rows; ++i)
      partial.updateBest(sign * std::real(*tile++), (rect.row + i) * width + rect.col + j);
}

/// Reduces the rows of `strip`, a few columns at a time, into `totals`.
template <class T>
void reduceStrip(Formula::Op reduction, const Node& node, const Rect& strip, T* totals, const TaskContext& task) {
  const bool isMaximum = reduction == Formula::Op::rowMax;
  std::fill_n(totals, strip.rows, isMaximum ? -std::numeric_limits<double>::infinity() : 0);
  const Index width = Tiling::cacheTileSize * Tiling::cacheTileSize / strip.rows;
  const ScratchBuffer<T> tile(strip.rows * width);
  for (Index col = 0; col < strip.cols; col += width) {
    task.throwIfStopped();
    const Rect rect{strip.batchIndex, strip.row, col, strip.rows, std::min(width, strip.cols - col)};
    computeTile(node, rect, tile.data(), {task});
    for (const T* column = tile.data(); column != tile.data() + rect.getElementCount(); column += rect.rows)
      for (Index i = 0; i < rect.rows; ++i)
        if (!isMaximum)
          totals[i] += column[i];
        else if (std::isnan(std::real(column[i])) || std::real(column[i]) > std::real(totals[i]))
          totals[i] = column[i];
  }
  for (Index i = 0; reduction == Formula::Op::rowMean && i < strip.rows; ++i)
    totals[i] /= static_cast<double>(strip.cols);
}

}  // namespace

Matrix reduceRows(Formula::Op reduction, const Node& node, const TaskContext& task) {
  const Shape shape{node.shape.batch, node.shape.rows, 1};
  const View view = View::makeContiguous(node.complex ? ElementType::cf64 : ElementType::f64, shape);
  const auto buffer = HostBuffer::allocate(shape.getElementCount() * getElementSize(view.type));
  const Index stripCount = ceilDiv(shape.rows, Tiling::cacheTileSize);
  dispatchTileType(node.complex, [&]<class T>(T) {
    parallelFor(shape.batch * stripCount, [&](Index index) {
      const Index row = index % stripCount * Tiling::cacheTileSize;
      const Rect strip{index / stripCount, row, 0, std::min(Tiling::cacheTileSize, shape.rows - row), node.shape.cols};
      reduceStrip(reduction, node, strip, buffer->as<T>() + strip.batchIndex * shape.rows + row, task);
    });
  });
  return {buffer, view};
}

Matrix reduceNode(Formula::Op reduction, const Node& node, const TaskContext& task) {
  const Tiling tiling({1, node.shape.rows, node.shape.cols});
  std::vector<Complex> values;
  for (Index batchIndex = 0; batchIndex < node.shape.batch; ++batchIndex) {
    std::vector<PartialReduction> partials(tiling.getTaskCount());
    dispatchTileType(node.complex, [&]<class T>(T) {
      tiling.forEachTile(task, [&](Rect rect, Index taskIndex) {
        rect.batchIndex = batchIndex;
        const ScratchBuffer<T> tile(rect.getElementCount());
        computeTile(node, rect, tile.data(), {task});
        PartialReduction partial = partials[taskIndex];  // A local copy avoids false sharing.
        reduceTile(reduction, tile.data(), rect, node.shape.cols, partial);
        partials[taskIndex] = partial;
      });
    });
    PartialReduction total;
    for (const PartialReduction& partial : partials) {
      total.sum += partial.sum;
      total.sumOfSquares += partial.sumOfSquares;
      total.updateBest(partial.bestValue, partial.bestIndex);
    }
    if (reduction == Formula::Op::sum)
      values.push_back(total.sum);
    else
      values.emplace_back(reduction == Formula::Op::norm ? static_cast<double>(std::sqrt(total.sumOfSquares))
                                                         : static_cast<double>(std::max<Index>(total.bestIndex, 0)));
  }
  return Matrix::fromValues({node.shape.batch, 1, 1}, values);
}

Matrix computeColumnMaxima(const Node& node, const TaskContext& task) {
  const Shape shape{node.shape.batch, 1, node.shape.cols};
  std::vector<Complex> maxima(shape.getElementCount());
  std::mutex mutex;
  Tiling(node.shape).forEachTile(task, [&](const Rect& rect, Index) {
    const ScratchBuffer<double> tile(rect.getElementCount());
    computeTile(node, rect, tile.data(), {task});
    for (Index j = 0; j < rect.cols; ++j) {
      double maximum = 0;
      for (Index i = j * rect.rows; i < (j + 1) * rect.rows; ++i)
        maximum = std::isfinite(tile[i]) ? std::max(maximum, tile[i]) : maximum;
      tile[j] = maximum;
    }
    const std::lock_guard lock(mutex);
    for (Index j = 0; j < rect.cols; ++j) {
      Complex& maximum = maxima[rect.batchIndex * shape.cols + rect.col + j];
      maximum = std::max(maximum.real(), tile[j]);
    }
  });
  return Matrix::fromValues(shape, maxima);
}

}  // namespace blascope

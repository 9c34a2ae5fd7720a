#include "engine/math/reference/focused_evaluator.h"

#include <algorithm>

#include "engine/core/base/parallel.h"
#include "engine/core/matrix/tiling.h"
#include "engine/core/matrix/transfer.h"
#include "engine/math/reference/node.h"

namespace blascope {
namespace {

/// The batch entries, and then the rows and columns, between two rects. {0, 0} if they overlap.
std::pair<Index, Index> computeTileDistance(const Rect& a, const Rect& b) {
  const auto computeGap = [](Index firstA, Index countA, Index firstB, Index countB) {
    return std::max({Index{0}, firstA - (firstB + countB) + 1, firstB - (firstA + countA) + 1});
  };
  return {std::abs(a.batchIndex - b.batchIndex),
          computeGap(a.row, a.rows, b.row, b.rows) + computeGap(a.col, a.cols, b.col, b.cols)};
}

std::vector<Rect> listSquareTiles(const Shape& shape, Index tileSize) {
  std::vector<Rect> tiles;
  for (Index batchIndex = 0; batchIndex < shape.batch; ++batchIndex)
    for (Index col = 0; col < shape.cols; col += tileSize)
      for (Index row = 0; row < shape.rows; row += tileSize)
        tiles.push_back(
            {batchIndex, row, col, std::min(tileSize, shape.rows - row), std::min(tileSize, shape.cols - col)});
  return tiles;
}

}  // namespace

Matrix FocusedEvaluator::evaluateMatrix(const Expression& expression, const Shape& shape, Band band,
                                        const TaskContext& task) {
  constexpr Index minExtent = 256, minSumLength = 32;
  if (std::min(shape.rows, shape.cols) < minExtent || expression.getSumLength() < minSumLength || band != Band{})
    return expression.toMatrix(shape, task, band);
  const View view = View::makeContiguous(expression.isComplex() ? ElementType::cf64 : ElementType::f64, shape);
  const auto buffer = HostBuffer::allocate(shape.getElementCount() * getElementSize(view.type));
  const std::vector<Rect> tiles = listSquareTiles(shape, chooseProductTileSize(shape, expression.isComplex()));
  {
    const std::lock_guard lock(mutex_);
    matrix_ = {buffer, view};
    pendingTiles_ = unfinishedTiles_ = tiles;
  }
  parallelFor(std::ssize(tiles), [&](Index index) {
    task.reportProgress(static_cast<double>(index) / static_cast<double>(tiles.size()));
    const Rect rect = startNearestTile();
    dispatchTileType(expression.isComplex(), [&]<class T>(T) {
      const ScratchBuffer<T> tile(rect.getElementCount());
      expression.evaluateTile(rect, tile.data(), task);
      scatterTile(tile.data(), view, rect, buffer->getBytes());
    });
    const std::lock_guard lock(mutex_);
    std::erase(unfinishedTiles_, rect);
  });
  return {buffer, view};
}

Rect FocusedEvaluator::startNearestTile() {
  const Rect focus = getFocus_();
  const std::lock_guard lock(mutex_);
  const auto nearest =
      std::ranges::min_element(pendingTiles_, {}, [&](const Rect& tile) { return computeTileDistance(tile, focus); });
  const Rect tile = *nearest;
  pendingTiles_.erase(nearest);
  return tile;
}

std::optional<Matrix> FocusedEvaluator::findPartialMatrix(const Rect& region) const {
  const std::lock_guard lock(mutex_);
  const auto overlapsRegion = [&](const Rect& tile) {
    return computeTileDistance(tile, region) == std::pair<Index, Index>();
  };
  if (unfinishedTiles_.empty() || std::ranges::any_of(unfinishedTiles_, overlapsRegion)) return std::nullopt;
  return matrix_;
}

}  // namespace blascope

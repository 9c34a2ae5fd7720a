#include "engine/math/compare/element_status.h"

#include <algorithm>
#include <bit>

#include "engine/core/matrix/tiling.h"

namespace blascope {
namespace {

Index toLinearIndex(const Shape& shape, const ElementIndex& element) {
  return (element.batchIndex * shape.cols + element.col) * shape.rows + element.row;
}

ElementStatusPyramid::WorstElement findWorstElement(const ElementStatus* statuses, const Shape& shape, Index batchIndex,
                                                    Range rows, Range cols) {
  ElementStatusPyramid::WorstElement worst{{batchIndex, rows.begin, cols.begin}, element_status::unstored};
  for (Index col = cols.begin; col < std::min(cols.end, shape.cols); ++col) {
    const ElementStatus* column = statuses + toLinearIndex(shape, {batchIndex, 0, col});
    for (Index row = rows.begin; row < std::min(rows.end, shape.rows); ++row)
      if (column[row] > worst.status) worst = {{batchIndex, row, col}, column[row]};
  }
  return worst;
}

}  // namespace

double element_status::toDifference(ElementStatus status) {
  return std::bit_cast<float>(static_cast<std::uint32_t>(status) << 16);
}

ElementStatusPyramid::ElementStatusPyramid(Shape shape, ConstHostBufferPtr statuses, bool hasMismatch,
                                           const TaskContext& task)
    : levels_{{std::move(statuses), shape}}, hasMismatch_(hasMismatch) {
  constexpr Index maxCoarsestElementCount = 1024;
  while (hasMismatch && levels_.back().shape.rows * levels_.back().shape.cols > maxCoarsestElementCount) {
    // A short axis is not reduced until the long one has shrunk to its length, so it keeps full resolution.
    const Level fine = levels_.back();
    const Index rowFactor = 4 * fine.shape.rows > fine.shape.cols ? 4 : 1;
    const Index colFactor = 4 * fine.shape.cols > fine.shape.rows ? 4 : 1;
    const Shape coarse{shape.batch, ceilDiv(fine.shape.rows, rowFactor), ceilDiv(fine.shape.cols, colFactor)};
    const auto block = HostBuffer::allocate(coarse.getElementCount() * Index{sizeof(ElementStatus)});
    Tiling(coarse).forEachTile(task, [&](const Rect& rect, Index) {
      const Index fineRows = std::min(rect.rows * rowFactor, fine.shape.rows - rect.row * rowFactor);
      const ScratchBuffer<ElementStatus> merged(rect.rows * rowFactor);
      for (Index col = rect.col; col < rect.col + rect.cols; ++col) {
        std::fill_n(merged.data(), rect.rows * rowFactor, element_status::unstored);
        for (Index fineCol = col * colFactor; fineCol < std::min((col + 1) * colFactor, fine.shape.cols); ++fineCol) {
          const ElementStatus* column = fine.statuses->as<ElementStatus>() +
                                        toLinearIndex(fine.shape, {rect.batchIndex, rect.row * rowFactor, fineCol});
          std::transform(column, column + fineRows, merged.data(), merged.data(),
                         [](ElementStatus a, ElementStatus b) { return std::max(a, b); });
        }
        ElementStatus* coarseColumn =
            block->as<ElementStatus>() + toLinearIndex(coarse, {rect.batchIndex, rect.row, col});
        for (Index i = 0; i < rect.rows; ++i)
          coarseColumn[i] = *std::max_element(&merged[i * rowFactor], &merged[i * rowFactor] + rowFactor);
      }
    });
    levels_.push_back({block, coarse, fine.blockRows * rowFactor, fine.blockCols * colFactor});
  }
}

ElementStatus ElementStatusPyramid::at(const ElementIndex& element) const {
  if (levels_.empty()) return element_status::unstored;
  const Level& finest = levels_[0];  // `statuses` is null if every element matches.
  return finest.statuses ? finest.statuses->as<ElementStatus>()[toLinearIndex(finest.shape, element)]
                         : element_status::match;
}

ElementStatusPyramid::WorstElement ElementStatusPyramid::findWorst(const Rect& rect, Index minRectRows,
                                                                   Index minRectCols) const {
  const ElementIndex corner{rect.batchIndex, rect.row, rect.col};
  if (!hasMismatch_) return {corner, at(corner)};
  auto level = levels_.end() - 1;
  while (level->blockRows > std::max<Index>(minRectRows, 1) || level->blockCols > std::max<Index>(minRectCols, 1))
    --level;
  const auto toBlockRange = [](Index first, Index count, Index size) {
    return Range{ceilDiv(first, size), ceilDiv(first + count, size)};
  };
  WorstElement worst = findWorstElement(level->statuses->as<ElementStatus>(), level->shape, rect.batchIndex,
                                        toBlockRange(rect.row, rect.rows, level->blockRows),
                                        toBlockRange(rect.col, rect.cols, level->blockCols));
  if (!element_status::isMismatch(worst.status)) return {corner, at(corner)};
  for (; level != levels_.begin(); --level) {
    const Level& fine = *(level - 1);
    const auto getChildRange = [](Index block, Index factor) { return Range{block * factor, (block + 1) * factor}; };
    worst = findWorstElement(fine.statuses->as<ElementStatus>(), fine.shape, rect.batchIndex,
                             getChildRange(worst.element.row, level->blockRows / fine.blockRows),
                             getChildRange(worst.element.col, level->blockCols / fine.blockCols));
  }
  return worst;
}

}  // namespace blascope

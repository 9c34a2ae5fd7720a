#include "engine/analysis/inspect/array_grid.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/analysis/inspect/element.h"
#include "engine/core/base/text.h"

namespace blascope::inspect {

ArrayGrid makeArrayGrid(const ResolvedCase& resolved, const simulator::MemoryObject& object) {
  ArrayGrid grid{.name = object.name, .operand = object.allocationIndex};
  if (object.space == simulator::AddressSpace::shared) grid.kind = ArrayGrid::Kind::banks;
  if (grid.operand >= 0) {
    const ResolvedOperand& storage = resolved.operands[grid.operand];
    const bool isRowMajor = storage.view.isRowMajorLike();
    const View view = isRowMajor ? storage.view : storage.view.getTransposed();
    grid.name = storage.name;
    grid.cellSize = getElementSize(view.type);
    if (storage.rank > 1 && view.packing == Packing::none && view.colStride == 1 && view.shape.cols > 1 &&
        view.rowStride >= view.shape.cols) {
      grid.kind = isRowMajor ? ArrayGrid::Kind::rowMajor : ArrayGrid::Kind::columnMajor;
      grid.origin = view.origin;
      grid.lineLength = view.rowStride;
    }
  }
  const Index size = std::max<Index>(object.size, 1);
  const auto getCellRect = [&](Index byte) { return Rect{0, grid.getCell(byte).row, grid.getCell(byte).col, 1, 1}; };
  // The first line's worth of cells spans every position in a line.
  grid.bounds = getCellRect(size - 1);
  for (const Index byte : {Index{0}, grid.origin, grid.origin + (grid.lineLength - 1) * grid.cellSize})
    grid.bounds = uniteRects(grid.bounds, getCellRect(std::min(byte, size - 1)));
  return grid;
}

Rect uniteRects(const Rect& first, const Rect& second) {
  if (first.getElementCount() == 0 || second.getElementCount() == 0)
    return first.getElementCount() == 0 ? second : first;
  const Index row = std::min(first.row, second.row), col = std::min(first.col, second.col);
  return {0, row, col, std::max(first.row + first.rows, second.row + second.rows) - row,
          std::max(first.col + first.cols, second.col + second.cols) - col};
}

std::string formatArrayLocation(const ResolvedCase& resolved, const ArrayGrid& grid, Index byte) {
  if (grid.operand < 0) return fmt::format("{} + {}", grid.name, formatCount(byte, "byte"));
  const View& view = resolved.operands[grid.operand].view;
  return formatElementLocation(resolved,
                               {grid.operand, byte, view.type, Region::fromView(view).findElement({byte, byte + 1})});
}

}  // namespace blascope::inspect

#pragma once

#include "engine/analysis/inspect/region.h"
#include "engine/device/simulator/types.h"
#include "engine/model/case/resolved_case.h"

namespace blascope::inspect {

inline constexpr int warpSize = 32, sectorSize = 32, bankCount = 32, bankSize = 4;

/// An array of a kernel as a grid of cells that covers its bytes, padding included.
struct ArrayGrid {
  enum class Kind {
    rowMajor,
    columnMajor,
    wrapped,  ///< In address order, a warp's width to a row.
    banks,    ///< Shared memory, one bank to a column.
  };
  Kind kind = Kind::wrapped;
  std::string name;
  int operand = -1;                       ///< -1 for a variable of the kernel.
  Index cellSize = bankSize, origin = 0;  ///< In bytes.
  Index lineLength = warpSize;            ///< The cells of a row, or of a column if the grid is column-major.
  Rect bounds;

  ElementIndex getCell(Index byte) const {
    const Index index = floorDiv(byte - origin, cellSize), line = floorDiv(index, lineLength);
    return kind == Kind::columnMajor ? ElementIndex{0, index - line * lineLength, line}
                                     : ElementIndex{0, line, index - line * lineLength};
  }
  Index getByteOffset(Index row, Index col) const {
    return origin + cellSize * (kind == Kind::columnMajor ? col * lineLength + row : row * lineLength + col);
  }
};

ArrayGrid makeArrayGrid(const ResolvedCase& resolved, const simulator::MemoryObject& object);

/// Returns the smallest rectangle that contains both. An empty rectangle contributes nothing.
Rect uniteRects(const Rect& first, const Rect& second);

/// "B[5,0]" for an operand, and "tile + 640 bytes" for any other array.
std::string formatArrayLocation(const ResolvedCase& resolved, const ArrayGrid& grid, Index byte);

}  // namespace blascope::inspect

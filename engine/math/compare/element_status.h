#pragma once

#include <bit>
#include <cstdint>
#include <string_view>
#include <vector>

#include "engine/core/base/task_context.h"
#include "engine/core/matrix/matrix.h"

namespace blascope {

/// The status of one element. A larger value is more severe, so the worst of a block is its maximum.
using ElementStatus = std::uint16_t;

namespace element_status {
inline constexpr ElementStatus unstored = 0;
inline constexpr ElementStatus match = 1;  ///< Within tolerance.
// Values from here to `infinite` encode a mismatch: see toDifference().
inline constexpr ElementStatus infinite = 0x7f80;
inline constexpr ElementStatus nan = 0x7f81;
inline constexpr ElementStatus uninitialized = 0x7f82;    ///< NaN from a read of uninitialized memory.
inline constexpr ElementStatus outOfBoundsRead = 0x7f83;  ///< NaN from a read outside an allocation.
inline constexpr ElementStatus invalidRead = 0x7f84;      ///< NaN from either, in code that has both kinds of read.
inline constexpr ElementStatus unwritten = 0x7f85;        ///< A mismatch in an unwritten element.
inline constexpr ElementStatus notCopied = 0x7f86;        ///< Beyond the end of the device-to-host copy.

constexpr bool isMismatch(ElementStatus status) { return status > match; }
/// The term that every view shows in place of a NaN that an invalid read caused. Empty for any other `status`.
constexpr std::string_view getInvalidReadName(ElementStatus status) {
  switch (status) {
    case uninitialized: return "uninitialized";
    case outOfBoundsRead: return "out-of-bounds read";
    case invalidRead: return "invalid read";
    default: return {};
  }
}
/// The upper 16 bits of a float, which preserve its ordering.
inline ElementStatus fromDifference(double difference) {
  const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(std::min(difference, 1e38)));
  return static_cast<ElementStatus>(std::max<std::uint32_t>(bits >> 16, match + 1));
}
/// |result - reference|, to two digits, for a status between `match` and `infinite`.
double toDifference(ElementStatus status);
}  // namespace element_status

/// The status of every element, plus coarser levels that hold the maximum of each block.
class ElementStatusPyramid {
 public:
  ElementStatusPyramid() = default;
  /// `statuses` is column-major, with batch entries in sequence.
  ElementStatusPyramid(Shape shape, ConstHostBufferPtr statuses, bool hasMismatch, const TaskContext& task);

  ElementStatus at(const ElementIndex& element) const;

  struct WorstElement {
    ElementIndex element;
    ElementStatus status;
  };
  /// The worst element of the blocks that start in `rect`. Rects that tile an area cover all its elements, if all pass
  /// the smallest rect's size as `minRectRows` and `minRectCols`.
  WorstElement findWorst(const Rect& rect, Index minRectRows, Index minRectCols) const;

 private:
  struct Level {
    ConstHostBufferPtr statuses;
    Shape shape;
    Index blockRows = 1, blockCols = 1;  ///< In elements.
  };
  std::vector<Level> levels_;
  bool hasMismatch_ = false;
};

}  // namespace blascope

#pragma once

#include <optional>

#include "engine/core/matrix/view.h"

namespace blascope::inspect {

/// A block of a view's elements, searchable by address. No method's cost grows with the element count.
struct Region {
  View view;
  Rect rect;
  Index batchCount = 1;     ///< Starting at the batch index of `rect`.
  int operand = -1;         ///< The operand whose allocation `view` addresses.
  int symbol = -1;          ///< The operand's symbol index in a formula.
  bool isMirrored = false;  ///< Represents the transposed elements, which a symmetric or Hermitian view does not store.

  static Region fromView(const View& view);

  /// Returns a stored element that overlaps `bytes`.
  std::optional<ElementIndex> findElement(Range bytes) const;
  /// Returns the fraction of `bytes` that stored elements occupy. An estimate if it spans many rows or columns.
  double computeFillFraction(Range bytes) const;
};

/// True if the addresses of `view` overflow 64 bits, so that no Region of it can be searched.
bool overflowsAddressRange(const View& view);

/// Rounds toward negative infinity.
constexpr Index floorDiv(Index value, Index divisor) { return value / divisor - (value % divisor < 0 ? 1 : 0); }

}  // namespace blascope::inspect

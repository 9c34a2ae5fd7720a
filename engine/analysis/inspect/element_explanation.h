#pragma once

#include "engine/analysis/inspect/memory_replay.h"

namespace blascope::inspect {

/// The expected formula of one output element, and the writes by which the code computed it.
struct ElementExplanation {
  MemoryReplayPtr replay;
  int output = 0;
  MemoryElement target;  ///< The element in memory, before the code ran.
  ElementFormula expectedFormula;
  Complex reference;
  std::optional<Complex> result;            ///< Empty if the run produced no value for the element.
  std::vector<MemoryReplay::Write> writes;  ///< Empty if the result is observed rather than computed.

  /// Returns the write of `step`, or else the last write. Null if nothing writes the element.
  const MemoryReplay::Write* findWrite(int step) const;
};

/// The cost depends on the number of steps, not on the length of the sums.
ElementExplanation explainElement(const MemoryReplayPtr& replay, int output, const ElementIndex& elementIndex);

/// True if one of `regions` has an element in `bytes` of `operand`.
bool overlapsBytes(const std::vector<Region>& regions, int operand, Range bytes);

}  // namespace blascope::inspect

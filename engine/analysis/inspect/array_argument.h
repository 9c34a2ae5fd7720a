#pragma once

#include "engine/analysis/inspect/memory_replay.h"

namespace blascope::inspect {

/// How one step uses one operand through one parameter.
struct ArrayArgument {
  int operand = -1;
  int step = 0;
  const ArrayParameter* parameter = nullptr;  ///< Null for an operand that the step does not access.
  int symbol = -1;                            ///< Its index in the effect's accesses.
  /// One region, or one per batch entry if the pointers have no constant stride. Empty if the addresses overflow 64
  /// bits.
  std::vector<Region> regions;
  bool reads = false, writes = false;
  bool isPointerArray = false;  ///< The operand is the pointer array, not its targets.

  Index getBatchCount() const;
  /// Returns the view of one batch entry, after any transpose. `batchIndex` must be in range.
  View getView(Index batchIndex) const;
  /// Returns the batch index, row and column of an element of getView() that overlaps `bytes`.
  std::optional<ElementIndex> findElement(Range bytes) const;
  /// Returns the half-open range of bytes that the argument accesses.
  Range getExtent() const;
};

/// Returns the arguments in operand order, with every operand at least once.
std::vector<ArrayArgument> getArrayArguments(const MemoryReplay& replay, int step);

/// "2×3 f32 row-major, ld 3"
std::string formatStoredLayout(const ResolvedCase& resolved, int operand);
/// "2×3 column-major, lda 2"
std::string formatAccessedLayout(const ResolvedCase& resolved, const ArrayArgument& argument);

/// The relation of the view that the call reads to the stored layout.
struct LayoutRelation {
  enum class Kind { same, transposed, partial, different, unused };
  Kind kind;
  std::string text;  ///< "the transpose of yours"
};
LayoutRelation computeLayoutRelation(const ResolvedCase& resolved, const ArrayArgument& argument);

/// Returns the argument's memory errors, such as "3,600 bytes past the end".
std::vector<std::string> formatMemoryErrors(const MemoryReplay& replay, const ArrayArgument& argument);

}  // namespace blascope::inspect

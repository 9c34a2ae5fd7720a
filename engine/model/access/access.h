#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "engine/model/blas/semantics.h"

namespace blascope {

/// The elements that one pointer argument denotes.
struct Access {
  const ArrayParameter* parameter = nullptr;
  int buffer = -1;
  View view;  ///< Column-major as the routine reads it, before op() is applied.
  std::optional<Complex> literal;
  bool reads = false, writes = false;
};

/// A call's effect on memory. Symbols in `formula` index `accesses`, as they do RoutineSemantics::arrays.
struct Effect {
  std::vector<Access> accesses;
  std::vector<Assignment> formula;  ///< Without the terms that a zero scalar or size drops.
};

/// The queries about memory that the analysis of a call needs.
struct MemoryQueries {
  std::function<MemorySpace(int buffer)> getMemorySpace;
  /// Returns null if `buffer` is not an array of pointers.
  std::function<const std::vector<Pointer>*(int buffer)> findPointers;
  /// Returns nothing if the value is unknown; it is then treated as nonzero.
  std::function<std::optional<Complex>(const Access& scalar)> findScalarValue;
};

/// A pointer that the host or the GPU faults on.
struct Fault {
  enum class Kind { deviceForHost, hostForDevice, null, misaligned, notPointers, tooFewPointers };
  Kind kind;
  Param param;
  int buffer;
};

struct CallEffects {
  /// Empty if the call returns early. Several if its pointer arrays have no constant stride.
  std::vector<Effect> effects;
  std::optional<Fault> fault;
};

/// `call` must be legal.
CallEffects computeEffects(const Call& call, const MemoryQueries& queries);

}  // namespace blascope

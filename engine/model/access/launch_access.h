#pragma once

#include <functional>
#include <optional>

#include "engine/core/matrix/byte_set.h"
#include "engine/model/kernel/launch.h"

namespace blascope {

/// The threads that wrote an element, in the last launch that wrote it.
struct ElementWriters {
  Index count = 0;  ///< Beyond four writers, repeated writes by one thread are counted again.
  bool isAtomic = false, hasRace = false;
  int step = -1;
  std::vector<ThreadAccess> firstWriters;  ///< The first four.
};

/// The launches' accesses to one operand.
struct KernelOperandAccess {
  ByteSet read, written, raced;
  ByteSet undefined;                ///< Initialized once, and then overwritten with an undefined value.
  int readLine = 0, writeLine = 0;  ///< Of the first access.
  int writeStep = -1;
  /// Takes a byte offset. Returns nothing where the writers were not kept, and leaves `hasRace` unset. May be null.
  std::function<std::optional<ElementWriters>(Index)> findWriters;
};

}  // namespace blascope

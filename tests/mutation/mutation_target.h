#pragma once

#include <map>

#include "engine/model/blas/semantics.h"
#include "engine/model/case/case.h"
#include "tests/support/random_generator.h"

namespace blascope {

/// One call and its data, in parts that can be mutated one at a time.
struct MutationTarget {
  Case data;  ///< The case, without its code.
  const Routine* routine = nullptr;
  const RoutineSemantics* semantics = nullptr;
  bool uses64BitIndices = false;
  std::map<Param, std::string> arguments;
  std::map<Param, std::string> operands;  ///< By pointer argument: the operand that holds its numbers.
  std::map<Param, std::string> extents;   ///< By size argument: its correct text.
  std::vector<Param> mutableParams;       ///< If not empty, only these arguments are mutated.
  MemorySpace scalarMemory = MemorySpace::host;
  std::string declarations;
  std::string repetition;             ///< A loop's header, "again" for a second call, or nothing.
  std::vector<Sizes> alternateSizes;  ///< Sizes for a tall and a wide shape, if the sizes are named.

  Case toCase() const;
};

/// A correct call with a random layout. The storage and the formula are derived from the call, so it needs no search.
MutationTarget makeCorrectCall(const Routine& routine, RandomGenerator& rng);
MutationTarget makeCorrectLtCall(const Routine& routine, RandomGenerator& rng);

}  // namespace blascope

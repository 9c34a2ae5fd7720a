#pragma once

#include "engine/analysis/diff/pattern.h"
#include "tests/diff_accuracy/operations.h"

namespace blascope {

struct FaultyPair {
  std::string fault, operation;
  std::vector<PatternKind> kinds;  ///< The correct names of the fault.
  Tensor actual, expected;
};

/// Draws a fault, and then results until the fault applies to one and changes it. Whether Blascope can detect the
/// change plays no part.
FaultyPair drawFaultyPair(RandomGenerator& rng);

}  // namespace blascope

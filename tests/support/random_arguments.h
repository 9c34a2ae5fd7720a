#pragma once

#include "engine/model/blas/call.h"
#include "tests/support/random_generator.h"

namespace blascope {

/// Random flags, sizes, types, strides and modes. Scalars are literals, and arrays are still null.
Call makeRandomArguments(const Routine& routine, RandomGenerator& rng);

/// Gives one argument a value that the manual forbids.
void corruptArgument(Call& call, RandomGenerator& rng);

}  // namespace blascope

#pragma once

#include "engine/model/blas/call.h"
#include "tests/support/random_generator.h"

namespace blascope {

/// A random cublasLt call, of which about half are legal. A pointer that is set has buffer 0, and the offset that it
/// needs from an aligned address. C has buffer 1 if it is D. alpha and beta are literals in every pointer mode.
Call makeRandomLtArguments(RandomGenerator& rng);

}  // namespace blascope

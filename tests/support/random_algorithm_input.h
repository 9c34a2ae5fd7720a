#pragma once

#include <optional>

#include "engine/model/blas/semantics.h"
#include "tests/support/random_generator.h"

namespace blascope {

/// True if the routine's formula has a factorization or a rotation's setup, whose results are not exact.
bool usesAlgorithm(const Family& family);

/// One batch entry of an input that such a routine needs special values for, column-major. Pivots never tie, and
/// matrices are well-conditioned or exactly singular.
std::optional<std::vector<Complex>> makeAlgorithmInput(const Call& call, const ArrayParameter& array,
                                                       RandomGenerator& rng);

}  // namespace blascope

#pragma once

#include "engine/math/compare/comparison.h"

namespace blascope {

/// True if `formula` is a factorization or another output of one, and each batch entry of the result that differs from
/// the reference is valid up to rounding. A device may choose other pivots on ties, and an ill-conditioned matrix
/// amplifies the differences.
bool isValidFactorization(const Formula& formula, const std::vector<Matrix>& symbols, const Comparison& comparison,
                          const TaskContext& task);

}  // namespace blascope

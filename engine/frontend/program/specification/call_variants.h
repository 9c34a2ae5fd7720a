#pragma once

#include "engine/frontend/program/specification/specification.h"

namespace blascope::program {

/// What the slice's calls compute, and then what they would compute with other flags, operand order, sizes, strides or
/// scalars in one of them. Empty unless the slice has a few calls on dense matrices and vectors, and no launch.
std::vector<Specification> listCallVariants(const RecordedRun& recorded, const Slice& slice);

/// The operand that `array` denotes in `call`, where its matrices are taken to have `order`. Empty for a band or a
/// packed matrix.
std::optional<BoundOperand> makeCallOperand(const RecordedRun& recorded, const Call& call, const ArrayParameter& array,
                                            Order order);

}  // namespace blascope::program

#pragma once

#include "engine/model/case/case.h"

namespace blascope {

/// The classic family whose formula and operands a cublasLt family starts from.
const Family& getClassicFamily(const Family& ltFamily);
/// `operation` without the choices that only cublasLt has.
Operation toClassicOperation(Operation operation);

/// Adds the FP8 inputs and the epilogue of `operation` to the case of its classic operation. `source` is the case that
/// it replaces.
void addLtFeatures(const Case& source, const Operation& operation, Case& target);

}  // namespace blascope

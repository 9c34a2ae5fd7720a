#pragma once

#include "engine/analysis/diagnose/diagnosis.h"

namespace blascope {

/// `call` with aligned matrices and contiguous vectors. Empty if its arrays are small or already have that layout.
std::optional<Call> findFasterLayout(const Call& call);

/// A `performance` note, if the GPU result matched and findFasterLayout() gives a layout that is measurably faster. Any
/// other result costs no GPU time. Throws Cancelled.
std::optional<Finding> findLayoutWarning(const CheckResult& outcome, Device& device, const TaskContext& task = {});

}  // namespace blascope

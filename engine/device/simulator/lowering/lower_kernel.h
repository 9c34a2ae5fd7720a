#pragma once

#include "engine/device/simulator/lowering/function_scope.h"

namespace blascope::simulator {

/// Inlines, decodes and optimises one kernel. Throws UnsupportedError.
Program lowerKernel(const ModuleScope& module, const ptx::Function& kernel);

}  // namespace blascope::simulator

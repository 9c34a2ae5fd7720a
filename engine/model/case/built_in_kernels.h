#pragma once

#include "engine/model/case/case.h"

// The cases in resources/kernels, which are compiled into the programs.
namespace blascope {

/// The cases' file names without the extension, in order.
std::vector<std::string> getBuiltInKernelNames();
/// Throws InputError if no built-in kernel is called `name`.
Case loadBuiltInKernel(std::string_view name);

}  // namespace blascope

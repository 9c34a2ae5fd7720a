#pragma once

#include "engine/model/kernel/kernel_request.h"

namespace blascope {

/// `entries` are the symbols of the kernels that are launched.
KernelTraits detectKernelTraits(std::string_view ptx, const std::vector<std::string>& entries);

/// `ptx` with a call of the recorder before each global access, which then uses the address that it returns.
/// It must be linked with recorder.h.
std::string instrumentPtx(std::string_view ptx, const std::vector<std::string>& entries);

}  // namespace blascope

#pragma once

#include "engine/device/device.h"

namespace blascope {

/// Runs calls on the model of cuBLAS, and kernels on the simulator. `reason` says why no GPU is in use.
std::unique_ptr<Device> makeCpuDevice(std::string reason = "");

}  // namespace blascope

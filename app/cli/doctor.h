#pragma once

#include "app/device_options.h"

namespace blascope {

/// Prints the status of each dependency, and the next step for each missing one. Succeeds if an sgemm ran on a GPU.
int runDoctor(const DeviceOptions& options);

}  // namespace blascope

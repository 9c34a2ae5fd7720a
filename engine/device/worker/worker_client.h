#pragma once

#include "engine/device/device.h"

namespace blascope {

/// A device in a worker process, which is restarted if it crashes, hangs or corrupts its CUDA context. Throws
/// DeviceError if the first worker cannot start.
std::unique_ptr<Device> connectToWorker(std::vector<std::string> command, bool shareMemory, double timeoutSeconds,
                                        const TaskContext& task = {});

}  // namespace blascope

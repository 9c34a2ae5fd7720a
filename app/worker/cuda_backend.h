#pragma once

#include "engine/device/worker/worker_server.h"

namespace blascope {

/// Runs requests on real cuBLAS. Throws DeviceError.
std::unique_ptr<WorkerBackend> makeCudaBackend(int gpuIndex);

}  // namespace blascope

#pragma once

#include <cuda_runtime_api.h>

#include "engine/core/base/error.h"

namespace blascope {

/// Throws DeviceError "cannot `action`: …" unless `error` is cudaSuccess.
inline void requireSuccess(cudaError_t error, std::string_view action) {
  if (error != cudaSuccess) throw DeviceError("cannot {}: {}", action, cudaGetErrorString(error));
}

/// Queries the current device.
inline int getDeviceAttribute(cudaDeviceAttr attribute) {
  int device = 0;
  int value = 0;
  cudaGetDevice(&device);
  requireSuccess(cudaDeviceGetAttribute(&value, attribute, device), "read the GPU's properties");
  return value;
}

/// 90 for compute capability 9.0.
inline int getComputeCapability() {
  return 10 * getDeviceAttribute(cudaDevAttrComputeCapabilityMajor) +
         getDeviceAttribute(cudaDevAttrComputeCapabilityMinor);
}

}  // namespace blascope

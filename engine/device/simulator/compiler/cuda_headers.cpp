#include "engine/device/simulator/compiler.h"

namespace blascope::simulator {

std::span<const CudaHeader> getCudaHeaders() {
  static const std::vector<CudaHeader> headers{
#include <cuda_headers.inc>
  };
  return headers;
}

}  // namespace blascope::simulator

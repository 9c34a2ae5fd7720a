#include "app/worker/sm_clock.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <array>

namespace blascope {

SmClock::SmClock(int gpuIndex) {
  void* nvml = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
  if (nvml == nullptr) return;
  const auto initNvml = reinterpret_cast<int (*)()>(dlsym(nvml, "nvmlInit_v2"));
  const auto getDeviceHandle =
      reinterpret_cast<int (*)(const char*, void**)>(dlsym(nvml, "nvmlDeviceGetHandleByPciBusId_v2"));
  // NVML has a separate GPU numbering, and ignores CUDA_VISIBLE_DEVICES.
  std::array<char, 32> busId{};
  cudaDeviceGetPCIBusId(busId.data(), busId.size(), gpuIndex);
  if (initNvml == nullptr || getDeviceHandle == nullptr || initNvml() != 0 ||
      getDeviceHandle(busId.data(), &device_) != 0)
    return;
  getClockInfo_ = reinterpret_cast<decltype(getClockInfo_)>(dlsym(nvml, "nvmlDeviceGetClockInfo"));
  cudaDeviceGetAttribute(&nominalMegahertz_, cudaDevAttrClockRate, gpuIndex);
  nominalMegahertz_ /= 1000;
}

int SmClock::getMegahertz() const {
  constexpr int smClock = 1;
  unsigned value = 0;
  return getClockInfo_ != nullptr && getClockInfo_(device_, smClock, &value) == 0 ? static_cast<int>(value) : 0;
}

}  // namespace blascope

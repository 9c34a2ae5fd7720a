#include <filesystem>

#include "engine/core/base/error.h"
#include "engine/device/cpu/cpu_device.h"
#include "engine/device/worker/local_gpu.h"
#include "engine/device/worker/worker_client.h"

namespace blascope {
namespace {

std::unique_ptr<Device> openLocalGpu(const DeviceChoice& choice, const TaskContext& task) {
  if (!isNvidiaDriverRunning()) throw DeviceError("no NVIDIA driver is running on this machine");
  const std::filesystem::path workerPath = getLocalWorkerPath();
  if (!std::filesystem::exists(workerPath)) throw DeviceError("this Blascope was built without a CUDA Toolkit");
  return connectToWorker({workerPath.string(), "--gpu", std::to_string(choice.gpuIndex)}, true, choice.timeoutSeconds,
                         task);
}

}  // namespace

std::unique_ptr<Device> openDevice(const DeviceChoice& choice, const TaskContext& task) {
  if (choice.kind == DeviceChoice::Kind::cpu) return makeCpuDevice("selected by the user");
  if (!choice.workerCommand.empty()) return connectToWorker(choice.workerCommand, false, choice.timeoutSeconds, task);
  try {
    return openLocalGpu(choice, task);
  } catch (const DeviceError& error) {
    if (choice.kind == DeviceChoice::Kind::gpu) throw DeviceError("no GPU: {}", error.what());
    return makeCpuDevice(error.what());
  }
}

}  // namespace blascope

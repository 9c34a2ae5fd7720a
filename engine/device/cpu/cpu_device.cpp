#include "engine/device/cpu/cpu_device.h"

#include <algorithm>

#include "engine/device/cpu/cpu_simulator.h"

namespace blascope {

RunResult CpuDevice::run(const RunRequest& request, const TaskContext& task) {
  Model model(request, Model::Precision::asDevice);
  RunResult result = std::ranges::all_of(request.steps, &Step::isCall)
                         ? model.run(task)
                         : simulateSteps(request, model, modules_, options, task);
  if (result.simulation) instructionCount_ += result.simulation->instructionCount;
  const bool hasOutputs = result.status != Status::crash && result.status != Status::timeout;
  for (int i = 0; i < std::ssize(request.buffers); ++i)
    result.outputBuffers.push_back(hasOutputs && request.buffers[i].readBack ? model.getContents(i, task) : nullptr);
  return result;
}

std::unique_ptr<Device> makeCpuDevice(std::string reason) { return std::make_unique<CpuDevice>(std::move(reason)); }

}  // namespace blascope

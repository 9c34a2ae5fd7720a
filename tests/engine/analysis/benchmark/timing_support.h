#pragma once

#include <gmock/gmock.h>

#include "engine/analysis/benchmark/bench.h"
#include "engine/analysis/synthesis/operation.h"
#include "engine/analysis/synthesis/resolve.h"

namespace blascope {

/// The correct column-major case for `routine`, on random data.
inline Case makeTimingCase(std::string_view routine, const Sizes& sizes = {}) {
  Case source = applyOperation({}, findOperationByName(routine), Order::col);
  for (const auto& [name, value] : sizes) source.setSize(name, value);
  return makeSweepBase(source);
}

/// Computes like the CPU model, identifies as a GPU, and reports the times that a test supplies.
class ScriptedGpu final : public Device {
 public:
  const DeviceInfo& getInfo() const override { return deviceInfo; }
  RunResult run(const RunRequest& request, const TaskContext& task) override {
    requests.push_back(request);
    RunResult result = model_->run(request, task);
    if (request.sampling.maxMilliseconds > 0) result.samples.cold = {getTime(request), 0, 0, 0, 10};
    if (corruptResult) corruptResult(result);
    return result;
  }

  DeviceInfo deviceInfo{true, "Scripted GPU", "driver 1", Index{1} << 34, gpuCapabilities};
  std::function<double(const RunRequest&)> getTime = [](const RunRequest&) { return 1.0; };
  std::function<void(RunResult&)> corruptResult;
  std::vector<RunRequest> requests;

 private:
  std::unique_ptr<Device> model_ = openDevice({DeviceChoice::Kind::cpu});
};

}  // namespace blascope

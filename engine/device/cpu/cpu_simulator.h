#pragma once

#include "engine/device/cpu/simulated_run.h"

namespace blascope {

/// The device of makeCpuDevice(), with the controls of its kernel simulator.
class CpuDevice final : public Device {
 public:
  explicit CpuDevice(std::string reason = "")
      : info_{.name = "CPU model", .detail = std::move(reason), .capabilities = {.simulatesKernels = true}} {}

  const DeviceInfo& getInfo() const override { return info_; }
  RunResult run(const RunRequest& request, const TaskContext& task) override;

  SimulatorModuleCache& getModules() { return modules_; }
  /// The warp instructions of all runs so far.
  Index getInstructionCount() const { return instructionCount_; }

  SimulationOptions options;  ///< For the next runs.

 private:
  DeviceInfo info_;
  SimulatorModuleCache modules_;
  Index instructionCount_ = 0;
};

}  // namespace blascope

#pragma once

#include "engine/device/cpu/model.h"
#include "engine/device/cpu/simulation_record.h"
#include "engine/device/cpu/simulator_modules.h"
#include "engine/device/simulator/launch.h"

namespace blascope {

struct SimulationOptions {
  /// The budgets of each launch, and of each of its blocks, in warp instructions.
  Index maxInstructions = simulator::LaunchOptions().maxInstructions;
  Index maxBlockInstructions = simulator::LaunchOptions().maxBlockInstructions;
  /// Fills SimulationRecord::trace. The run ends with this launch, whose other blocks run only if it may wait for them.
  std::optional<LaunchBlock> tracedBlock;
};

/// Runs the steps of `request` in `model`'s buffers: launches on the simulator, and calls on the model. A launch that
/// exceeds its budget is the last step: see SimulationRecord::partialLaunch. Leaves `outputBuffers` empty. Throws
/// Cancelled, and DeviceError if clang is missing or a feature is not simulated.
RunResult simulateSteps(const RunRequest& request, Model& model, SimulatorModuleCache& modules,
                        const SimulationOptions& options, const TaskContext& task);

}  // namespace blascope

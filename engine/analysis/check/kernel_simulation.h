#pragma once

#include "engine/analysis/check/kernel_check_result.h"

namespace blascope {

/// Returns `request` with the bytes of each operand that start initialized.
RunRequest makeSimulationRequest(RunRequest request, const ResolvedCase& resolved);

/// The request that simulates `resolved` from its initial data, and reads back its outputs. Throws Cancelled.
RunRequest makeReplayRequest(const ResolvedCase& resolved, const TaskContext& task);

/// For a case that has run on a GPU: simulates `request`, and adds to `kernel` the counters, and the faults that the
/// GPU's recorder cannot see. Returns RunResult::outputBuffers, or nothing if the simulator cannot run the same code to
/// its end. Throws Cancelled.
std::vector<ConstHostBufferPtr> simulateGpuRun(const RunRequest& request, KernelCheckResult& kernel,
                                               const TaskContext& task);

/// Fills in the accesses, faults and counters of `kernel`, and returns the hazards, the most severe kind first.
std::vector<Hazard> readSimulation(const SimulationRecord& record, const ResolvedCase& resolved,
                                   KernelCheckResult& kernel);

}  // namespace blascope

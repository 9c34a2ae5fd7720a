#pragma once

#include "engine/analysis/check/kernel_check_result.h"

namespace blascope {

/// Returns `request` plus the buffers that the recorder fills. `analysis` gives the initialized bytes.
RunRequest makeRecordingRequest(RunRequest request, const ResolvedCase& resolved, const AccessAnalysis& analysis,
                                const DeviceInfo& device, KernelCheckResult& kernel);

/// Fills in the operand accesses of `kernel`, and appends to `hazards`, the most severe kind first. Returns false if
/// the recorder timed out and stopped the kernel.
bool readRecording(const RunRequest& request, const RunResult& result, const ResolvedCase& resolved,
                   KernelCheckResult& kernel, std::vector<Hazard>& hazards);

/// Returns `analysis`, the accesses of the cuBLAS calls, plus the launches' reads, writes and `hazards`.
AccessAnalysis mergeLaunchAccesses(AccessAnalysis analysis, const ResolvedCase& resolved,
                                   const KernelCheckResult& kernel, const std::vector<Hazard>& hazards);

}  // namespace blascope

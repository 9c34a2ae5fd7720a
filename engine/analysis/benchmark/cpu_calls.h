#pragma once

#include "engine/device/device.h"

namespace blascope {

struct CpuTiming {
  TimingStatistics statistics;
  std::vector<ConstHostBufferPtr> outputBuffers;  ///< Indexed by buffer.
};

/// Runs the request's calls with OpenBLAS, in their declared precision and on all cores. Empty if OpenBLAS lacks one of
/// the routines. The calls must be valid and stay within their buffers.
std::optional<CpuTiming> timeOnCpu(const RunRequest& request, const TaskContext& task);

/// "OpenBLAS (SkylakeX) on 16 threads"
std::string describeCpu();

}  // namespace blascope

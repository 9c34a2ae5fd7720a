#pragma once

#include "engine/analysis/diagnose/diagnosis.h"
#include "engine/device/cpu/simulation_record.h"

// Findings from a kernel's recorded accesses, in terms of the user's names and values.
namespace blascope {

/// A divergent barrier or a race, which can cause the other faults.
bool isSynchronizationFault(const LaunchFault& fault);

/// A launch that CUDA rejects, or that lacks its shared memory.
std::vector<Finding> listLaunchErrorFindings(const CheckResult& outcome);
/// Data races, out-of-bounds accesses, uninitialized reads, faults and infinite loops.
std::vector<Finding> listKernelHazardFindings(const CheckResult& outcome);
/// Elements that no thread wrote.
std::vector<Finding> listUnwrittenFindings(const CheckResult& outcome);
/// Elements that the expected formula needs, and that no thread read.
std::vector<Finding> listUnreadFindings(const CheckResult& outcome);

}  // namespace blascope

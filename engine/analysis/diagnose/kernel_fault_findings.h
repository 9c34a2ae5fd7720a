#pragma once

#include "engine/analysis/diagnose/finding.h"
#include "engine/device/cpu/simulation_record.h"
#include "engine/model/case/resolved_case.h"

namespace blascope {

/// The finding for one of KernelCheckResult::faults.
Finding makeLaunchFaultFinding(const ResolvedCase& resolved, const LaunchFault& fault);

}  // namespace blascope

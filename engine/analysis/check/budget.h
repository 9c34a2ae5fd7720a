#pragma once

#include "engine/analysis/check/check_result.h"

namespace blascope {

/// The approximate number of multiply-adds in the expected formula.
double estimateWorkload(const ResolvedCase& resolved);

/// The peak host memory, in bytes, that checking `resolved` needs.
double estimateHostBytes(const ResolvedCase& resolved, const DeviceInfo& device, bool needsModel);

/// Throws InputError if the host lacks the memory, and DeviceError if the GPU does.
void requireMemory(const ResolvedCase& resolved, const DeviceInfo& device, bool needsModel);

}  // namespace blascope

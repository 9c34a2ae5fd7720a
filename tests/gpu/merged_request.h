#pragma once

#include <span>

#include "tests/support/random_call.h"

namespace blascope {

/// Returns each call's result, using as few requests as their failures allow: a round trip to the GPU costs far more
/// than a small call.
std::vector<RunResult> runMerged(Device& device, std::span<const RandomCall> calls);

}  // namespace blascope

#pragma once

#include <optional>

#include "engine/model/kernel/ptx.h"

namespace blascope {

/// The source line of the first arithmetic on a variable that never gets a value from anything but itself, as
/// in `float sum; for (…) sum += x[i];`. The compiler gives no warning inside a loop, and the register often
/// happens to hold zero.
std::optional<int> findUninitializedUseLine(const PtxModule& module);

}  // namespace blascope

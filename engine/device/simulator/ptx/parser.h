#pragma once

#include <string_view>

#include "engine/device/simulator/ptx/syntax.h"

namespace blascope::simulator::ptx {

/// Throws InputError. A statement that cannot be parsed is kept as `unrecognized`, so that it affects only
/// the kernels that contain it.
Module parseModule(std::string_view text);

}  // namespace blascope::simulator::ptx

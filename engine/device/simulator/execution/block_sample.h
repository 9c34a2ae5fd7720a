#pragma once

#include <vector>

#include "engine/device/simulator/types.h"

namespace blascope::simulator {

/// In launch order: the corners of `grid`, where bounds checks matter, the neighbours of the first block, which may
/// race with it, and then blocks spread over the grid until there are about `count`.
std::vector<Dim3> sampleBlocks(const Dim3& grid, Index count);

}  // namespace blascope::simulator

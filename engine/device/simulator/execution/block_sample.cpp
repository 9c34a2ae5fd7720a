#include "engine/device/simulator/execution/block_sample.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace blascope::simulator {

std::vector<Dim3> sampleBlocks(const Dim3& grid, Index count) {
  const auto isEarlier = [](const Dim3& a, const Dim3& b) {
    return std::lexicographical_compare(a.rbegin(), a.rend(), b.rbegin(), b.rend());
  };
  std::set<Dim3, decltype(isEarlier)> blocks;
  for (int corner = 0; corner < 8; ++corner)
    blocks.insert({(corner & 1) * (grid[0] - 1), (corner >> 1 & 1) * (grid[1] - 1), (corner >> 2) * (grid[2] - 1)});
  for (int axis = 0; axis < 3; ++axis) {
    Dim3 neighbour{};
    neighbour[axis] = std::min<Index>(1, grid[axis] - 1);
    blocks.insert(neighbour);
  }
  // Multiples of irrational steps are evenly spread, and align with no period of the grid.
  constexpr std::array steps{0.819172513, 0.671043607, 0.549700478};
  for (Index i = 1; i <= count && std::ssize(blocks) < count; ++i) {
    Dim3 block;
    for (int axis = 0; axis < 3; ++axis)
      block[axis] =
          static_cast<Index>(std::fmod(static_cast<double>(i) * steps[axis], 1.0) * static_cast<double>(grid[axis]));
    blocks.insert(block);
  }
  return {blocks.begin(), blocks.end()};
}

}  // namespace blascope::simulator

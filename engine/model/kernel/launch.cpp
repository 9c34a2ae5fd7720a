#include "engine/model/kernel/launch.h"

#include "engine/core/base/text.h"

namespace blascope {
namespace {

int countAxes(const Dim3& dim) { return dim[2] != 1 ? 3 : (dim[1] != 1 ? 2 : 1); }

std::string joinAxes(const Dim3& dim, int axisCount, std::string_view separator) {
  std::vector<std::string> parts(axisCount);
  for (int axis = 0; axis < axisCount; ++axis) parts[axis] = std::to_string(dim[axis]);
  return joinStrings(parts, separator);
}

std::string formatIndex(const Dim3& index, const Dim3& extent) {
  const std::string parts = joinAxes(index, countAxes(extent), ",");
  return countAxes(extent) == 1 ? parts : fmt::format("({})", parts);
}

}  // namespace

std::string formatDim(const Dim3& dim) { return joinAxes(dim, countAxes(dim), "×"); }

std::string formatThread(const ThreadId& id, const Launch& launch) {
  const std::string thread = fmt::format("thread {}", formatIndex(id.thread, launch.block));
  return launch.grid == Dim3{1, 1, 1} ? thread
                                      : fmt::format("{} of block {}", thread, formatIndex(id.block, launch.grid));
}

std::string findLaunchConfigError(const Launch& launch) {
  constexpr Dim3 maxGrid{2'147'483'647, 65'535, 65'535};
  constexpr Dim3 maxBlock{1024, 1024, 64};
  for (int axis = 0; axis < 3; ++axis) {
    if (launch.grid[axis] < 1) return fmt::format("a grid of {} has no blocks", formatDim(launch.grid));
    if (launch.block[axis] < 1) return fmt::format("a block of {} has no threads", formatDim(launch.block));
    for (const auto& [label, dim, limit] :
         {std::tuple{"grid", launch.grid, maxGrid}, {"block", launch.block, maxBlock}})
      if (dim[axis] > limit[axis])
        return fmt::format("the {}'s {} is {}, and the limit is {}", label, "xyz"[axis], formatInteger(dim[axis]),
                           formatInteger(limit[axis]));
  }
  if (getVolume(launch.block) <= 1024) return "";
  return fmt::format("a block of {} has {} threads, and the limit is 1,024", formatDim(launch.block),
                     formatInteger(getVolume(launch.block)));
}

}  // namespace blascope

#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "engine/math/expression/c_value.h"

namespace blascope {

/// x, y and z.
using Dim3 = std::array<Index, 3>;

constexpr Index getVolume(const Dim3& dim) { return dim[0] * dim[1] * dim[2]; }

/// One `name<<<grid, block, sharedBytes>>>(arguments)`.
struct Launch {
  std::string name;  ///< The kernel name, with its template arguments.
  Dim3 grid{1, 1, 1}, block{1, 1, 1};
  Index sharedBytes = 0;
  std::vector<CValue> arguments;
};

/// The launches among a list of steps. Devices identify a launch by its index here.
using LaunchList = std::vector<std::reference_wrapper<const Launch>>;

/// One thread of a launch.
struct ThreadId {
  Dim3 block{}, thread{};

  bool operator==(const ThreadId&) const = default;
};

/// A thread, at a line of the kernel's source.
struct ThreadAccess {
  ThreadId thread;
  int line = 0;
};

/// For example "256" or "16×16".
std::string formatDim(const Dim3& dim);
/// "thread (8,0) of block (1,2)", with only the axes that the launch uses.
std::string formatThread(const ThreadId& id, const Launch& launch);

/// Why no GPU accepts the launch's grid or block; empty if they are legal.
std::string findLaunchConfigError(const Launch& launch);

}  // namespace blascope

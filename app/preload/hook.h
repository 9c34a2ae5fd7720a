#pragma once

#include <algorithm>

#include "engine/frontend/capture/control.h"

namespace blascope::capture {

inline constexpr int maxRawArguments = 24;
/// A call's arguments, starting with the handle. The upper half of a 32-bit argument is undefined.
using RawArguments = std::array<Index, maxRawArguments>;

consteval int countArguments(std::string_view signature) {
  return 1 + static_cast<int>(std::ranges::count(signature, ' '));
}

/// One exported function.
struct Hook {
  const char* symbol;
  int argumentCount;  ///< Excludes the handle.
  RoutineId routine;  ///< `count` if calls are only counted.
  std::string_view name, signature;
  bool uses64BitIndices;
  int unanalysedIndex = -1;
  bool isGrouped = false;  ///< The other members describe the call of one group.

  bool usesDescriptors() const {
    return routine == RoutineId::cublasLtMatmul || routine == RoutineId::cublasLtMatrixTransform;
  }
};

}  // namespace blascope::capture

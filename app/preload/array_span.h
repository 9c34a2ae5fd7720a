#pragma once

#include <algorithm>

#include "engine/frontend/capture/control.h"

namespace blascope::capture {

/// Exceeds any memory size, yet is small enough that sums of a few such values fit in 64 bits.
inline constexpr Index overflowLimit = Index{1} << 48;

inline Index multiplySaturating(Index a, Index b) { return a != 0 && b > overflowLimit / a ? overflowLimit : a * b; }

/// In elements. A leading dimension that is too small is raised to the minimum, so that the entire matrix is recorded.
inline Index computeMatrixLength(Index lineLength, Index lineCount, Index ld) {
  return lineLength <= 0 || lineCount <= 0 ? 0
                                           : multiplySaturating(lineCount - 1, std::max(ld, lineLength)) + lineLength;
}

/// A superset of the elements that a call may access through one pointer argument.
struct ArraySpan {
  enum class Kind { array, scalar, pointerArray };
  Kind kind = Kind::array;
  int argument = 0;
  Index elementSize = 1;
  Index alignment = 1;  ///< The region starts at a multiple of it, so that a misaligned pointer stays misaligned.
  Index length = 1;     ///< Of one batch entry, in elements, as is `batchStride`.
  Index batchStride = 0, batchCount = 1;
  bool isWritten = false;
  bool isOnHost = false;  ///< The routine accesses it on the CPU.
};

/// The arrays of a call of one of cuBLAS's routines.
std::vector<ArraySpan> listRoutineArrays(const ControlBlock& control, const RoutineExtents& routine,
                                         bool uses64BitIndices, const CallStart& call);

}  // namespace blascope::capture

#pragma once

#include <vector>

#include "engine/core/matrix/view.h"

namespace blascope {

constexpr Index maxTextSize = Index{2} << 30;
/// The limit for a matrix that is written as text.
constexpr Index maxTextElementCount = Index{1} << 26;
/// The limit for brackets in text, and for an array's dimensions.
constexpr int maxNestingDepth = 3;
constexpr int maxTensorRank = 64;
constexpr Index maxArrayCount = 10'000;

/// Returns the shape of `extents`. Throws InputError if there are too many dimensions, or the elements do not fit in
/// memory.
Shape validateShape(const std::vector<Index>& extents, Index bytesPerElement);

/// Each throws InputError beyond its limit.
void requireDimensionCount(const std::vector<Index>& extents, int maxCount);
void requireArrayMemory(const std::vector<Index>& extents, Index bytesPerElement);
void requireArrayCount(Index count);

/// Throws InputError unless there is memory for `bytes`.
void requireMemory(double bytes);

}  // namespace blascope

#include "engine/core/matrix_io/size_limits.h"

#include "engine/core/base/error.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/matrix.h"

namespace blascope {

Shape validateShape(const std::vector<Index>& extents, Index bytesPerElement) {
  requireDimensionCount(extents, maxNestingDepth);
  requireArrayMemory(extents, bytesPerElement);
  return makeShape(extents);
}

void requireDimensionCount(const std::vector<Index>& extents, int maxCount) {
  if (std::ssize(extents) > maxCount)
    throw InputError("the array has {} dimensions, and the limit is {}", extents.size(), maxCount);
}

void requireArrayMemory(const std::vector<Index>& extents, Index bytesPerElement) {
  auto bytes = static_cast<double>(bytesPerElement);
  for (const Index extent : extents) {
    if (extent < 0) throw InputError("the shape has a negative dimension, {}", extent);
    bytes *= static_cast<double>(std::max<Index>(extent, 1));  // Empty rows still cost iteration time.
  }
  requireMemory(bytes);
}

void requireArrayCount(Index count) {
  if (count > maxArrayCount)
    throw InputError("it holds more arrays than the limit of {}", formatInteger(maxArrayCount));
}

void requireMemory(double bytes) {
  if (bytes < 1 << 20) return;
  constexpr double addressSpace = 0x1p47;  // The only limit if the system reports none.
  const double usableBytes = std::min(static_cast<double>(getUsableMemory()), addressSpace);
  if (bytes > usableBytes)
    throw InputError("the array is too large: it needs {} of memory, and {} is free", formatByteSize(bytes),
                     formatByteSize(usableBytes));
}

}  // namespace blascope

#include "engine/analysis/inspect/region.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ranges>

namespace blascope::inspect {
namespace {

struct Axis {
  Index ElementIndex::* coordinate;
  Range indices;
  Index stride;  ///< In bytes.
};

/// The minimum and maximum of a set of offsets.
struct Bounds {
  Index low, high;

  /// Interval subtraction: the offsets that the other axes must contribute.
  Bounds subtract(Bounds other) const { return {low - other.high, high - other.low}; }
  Bounds subtract(Index offset) const { return {low - offset, high - offset}; }
};

Bounds computeBounds(Range indices, Index stride) {
  const Index first = indices.begin * stride, last = (indices.end - 1) * stride;
  return {std::min(first, last), std::max(first, last)};
}

/// Returns the indices whose multiple of `stride` lies within `target`.
Range solveIndexRange(Range indices, Index stride, Bounds target) {
  if (stride == 0) return target.low <= 0 && target.high >= 0 ? indices : Range{};
  if (stride < 0) return solveIndexRange(indices, -stride, {-target.high, -target.low});
  return indices.intersect({-floorDiv(-target.low, stride), floorDiv(target.high, stride) + 1});
}

/// Returns the lines of a packed triangle that may overlap `target`. Each lies between its neighbours' diagonal
/// elements.
Range findPackedLines(const View& view, Range lines, Bounds target) {
  const auto findLowerBound = [&](Index offset) {
    const auto isBefore = [&](Index line) { return view.getAddress({0, line, line}) - view.origin < offset; };
    const auto indices = std::views::iota(Index{0}, view.shape.rows);
    return static_cast<Index>(std::ranges::partition_point(indices, isBefore) - indices.begin());
  };
  return lines.intersect({findLowerBound(target.low) - 1, findLowerBound(target.high) + 1});
}

/// Calls visit(first element, count) for each line's elements in `bytes`, until it returns false.
template <class Visit>
void forEachRun(const Region& region, Range bytes, Visit visit) {
  const View& view = region.view;
  const Rect& rect = region.rect;
  if (bytes.empty() || rect.rows <= 0 || rect.cols <= 0 || region.batchCount <= 0) return;
  const Index size = getElementSize(view.type);
  const bool isPacked = view.packing != Packing::none;
  const bool isDense = !isPacked && view.stored.coversRect(rect);
  const bool isRowMajor = view.isRowMajorLike();
  std::array<Axis, 3> axes{
      {{&ElementIndex::batchIndex, {rect.batchIndex, rect.batchIndex + region.batchCount}, view.batchStride * size},
       {&ElementIndex::col, {rect.col, rect.col + rect.cols}, view.colStride * size},
       {&ElementIndex::row, {rect.row, rect.row + rect.rows}, view.rowStride * size}}};
  if (isRowMajor) std::swap(axes[1], axes[2]);
  if (isDense) {
    const auto getSortKey = [](const Axis& axis) {
      return axis.indices.size() == 1 ? Band::unbounded : std::abs(axis.stride);
    };
    std::ranges::sort(axes, std::greater(), getSortKey);
    for (Axis& axis : axes)
      if (axis.stride == 0) axis.indices.end = axis.indices.begin + 1;
  }
  auto& [outer, line, inner] = axes;
  const Band band = isDense ? Band{} : (isRowMajor ? view.stored.getTransposed() : view.stored);
  line.indices = line.indices.intersect({inner.indices.begin - band.below, inner.indices.end + band.above});
  if (line.indices.empty() || band.below + band.above < 0) return;
  if (isPacked) inner.stride = size;

  const Bounds target = Bounds{bytes.begin - size + 1, bytes.end - 1}.subtract(view.origin);
  const Bounds innerBounds = computeBounds(inner.indices, inner.stride);
  const Bounds outerTarget = isPacked ? target.subtract({0, view.shape.rows * (view.shape.rows + 1) / 2 * size})
                                      : target.subtract(innerBounds).subtract(computeBounds(line.indices, line.stride));
  const Range outerIndices = solveIndexRange(outer.indices, outer.stride, outerTarget);
  for (Index i = outerIndices.begin; i < outerIndices.end; ++i) {
    const Bounds remainder = target.subtract(i * outer.stride);
    Range lines = isPacked ? findPackedLines(view, line.indices, remainder)
                           : solveIndexRange(line.indices, line.stride, remainder.subtract(innerBounds));
    if (!isDense && !isPacked) {
      // Relative to its diagonal element, a band's line is short, which eliminates most candidates.
      const Range diagonals = band.getRowRange(0).intersect(
          {inner.indices.begin - line.indices.end + 1, inner.indices.end - line.indices.begin});
      lines = solveIndexRange(lines, line.stride + inner.stride,
                              remainder.subtract(computeBounds(diagonals, inner.stride)));
    }
    for (Index j = lines.begin; j < lines.end; ++j) {
      ElementIndex element;
      element.*outer.coordinate = i;
      element.*line.coordinate = j;
      const Range run = solveIndexRange(inner.indices.intersect(band.getRowRange(j)), inner.stride,
                                        target.subtract(view.getAddress(element) - view.origin));
      element.*inner.coordinate = run.begin;
      if (!run.empty() && !visit(element, inner.stride == 0 ? 1 : run.size())) return;
    }
  }
}

}  // namespace

Region Region::fromView(const View& view) {
  return {view, {0, 0, 0, view.shape.rows, view.shape.cols}, view.shape.batch};
}

std::optional<ElementIndex> Region::findElement(Range bytes) const {
  std::optional<ElementIndex> found;
  forEachRun(*this, bytes, [&](const ElementIndex& first, Index) {
    found = first;
    return false;
  });
  return found;
}

double Region::computeFillFraction(Range bytes) const {
  constexpr Index maxRunCount = 24;
  Index runCount = 0, filledBytes = 0, firstRunBytes = 0, secondRunAddress = 0;
  std::optional<double> density;
  forEachRun(*this, bytes, [&](const ElementIndex& first, Index count) {
    const Index address = view.getAddress(first);
    if (++runCount == 2) {  // The range may truncate the first run.
      secondRunAddress = address;
      firstRunBytes = filledBytes;
    }
    if (runCount > maxRunCount)
      density =
          static_cast<double>(filledBytes - firstRunBytes) / std::max<Index>(1, std::abs(address - secondRunAddress));
    filledBytes += count * getElementSize(view.type);
    return !density;
  });
  const double coveredBytes = density ? *density * bytes.intersect(view.getExtent()).size() : filledBytes;
  return bytes.empty() ? 0 : std::min(1.0, coveredBytes / bytes.size());
}

bool overflowsAddressRange(const View& view) {
  constexpr long double limit = 0x1p58L;
  const auto computeSpan = [](Index count, Index stride) {
    return static_cast<long double>(count) * static_cast<long double>(std::abs(stride));
  };
  const Shape& shape = view.shape;
  const Index colStride = view.packing == Packing::none ? view.colStride : shape.rows;
  const long double elementSpan = computeSpan(shape.batch, view.batchStride) + computeSpan(shape.rows, view.rowStride) +
                                  computeSpan(shape.cols, colStride);
  return elementSpan * getElementSize(view.type) + std::abs(view.origin) > limit;
}

}  // namespace blascope::inspect

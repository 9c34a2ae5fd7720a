#include "engine/analysis/diff/regions.h"

#include <fmt/core.h>

#include <numeric>
#include <ranges>
#include <set>

#include "engine/analysis/diff/index_format.h"
#include "engine/core/base/text.h"

namespace blascope {
namespace {

using SpanVisitor = std::function<bool(Range)>;

/// Where the mismatches lie. The last two axes form matrices.
struct MismatchOutline {
  Extents shape;
  Index rowCount = 1, columnCount = 1;
  std::vector<std::vector<bool>> hasMismatchByAxis;
  Range flatRange, diagonalRange;  ///< A diagonal is a column minus a row.
  Index flatStep = 0;              ///< Divides the distance between any two mismatches.

  int getRank() const { return static_cast<int>(shape.size()); }
  Index getElementCount() const { return computeElementCount(shape); }
};

MismatchOutline computeOutline(const DiffScan& scan) {
  MismatchOutline outline{scan.getExpectedTensor().getShape()};
  if (outline.shape.empty()) outline.shape = {1};
  const int rank = outline.getRank();
  outline.columnCount = outline.shape.back();
  if (rank > 1) outline.rowCount = outline.shape[rank - 2];
  for (const Index extent : outline.shape) outline.hasMismatchByAxis.emplace_back(extent);
  outline.diagonalRange = {outline.columnCount, -outline.rowCount};
  Index rowStart = -outline.columnCount, row = 0;
  scan.visitMismatches([&](Index index) {
    if (outline.flatRange.empty()) outline.flatRange.begin = index;
    if (index >= rowStart + outline.columnCount) {
      const Extents position = unravelIndex(index, outline.shape);
      for (int axis = 0; axis < rank; ++axis) outline.hasMismatchByAxis[axis][position[axis]] = true;
      rowStart = index - position.back();
      row = rank > 1 ? position[rank - 2] : 0;
    }
    const Index column = index - rowStart;
    outline.hasMismatchByAxis.back()[column] = true;
    outline.diagonalRange = {std::min(outline.diagonalRange.begin, column - row),
                             std::max(outline.diagonalRange.end, column - row + 1)};
    outline.flatRange.end = index + 1;
    if (outline.flatStep != 1) outline.flatStep = std::gcd(outline.flatStep, index - outline.flatRange.begin);
    return true;
  });
  return outline;
}

std::vector<Index> listRange(Range range) {
  return std::views::iota(range.begin, range.end) | std::ranges::to<std::vector>();
}

/// The largest usual tile size that leaves the indices from `begin` to `extent` as a partial tile.
std::string describePartialTile(Index begin, Index extent) {
  const Index size = std::min<Index>(begin & -begin, 1024);
  if (begin == 0 || size < 4 || size <= extent - begin) return "";
  return fmt::format("the last partial tile of {}", size);
}

bool visitProduct(const Extents& shape, const std::vector<std::vector<Index>>& indices, int axis, Index prefix,
                  const SpanVisitor& visit) {
  const std::vector<Index>& axisIndices = indices[axis];
  const Index base = prefix * shape[axis];
  if (axis + 1 < std::ssize(shape))
    return std::ranges::all_of(
        axisIndices, [&](Index index) { return visitProduct(shape, indices, axis + 1, base + index, visit); });
  if (axisIndices.back() - axisIndices.front() < std::ssize(axisIndices))
    return visit({base + axisIndices.front(), base + axisIndices.back() + 1});
  return std::ranges::all_of(axisIndices, [&](Index index) { return visit({base + index, base + index + 1}); });
}

/// The elements whose index along each axis is one of its sorted `indices`.
TensorRegion makeProductRegion(const Extents& shape, const std::vector<std::vector<Index>>& indices) {
  const int rank = static_cast<int>(shape.size());
  TensorRegion region{.elementCount = 1, .visitSpans = [=](const SpanVisitor& visit) {
                        return visitProduct(shape, indices, 0, 0, visit);
                      }};
  std::vector<std::string> parts;
  Extents firstIndex, rangeSizes;
  for (int axis = 0; axis < rank; ++axis) {
    const Index count = std::ssize(indices[axis]), first = indices[axis].front();
    region.elementCount *= count;
    firstIndex.push_back(first);
    if (count == shape[axis]) continue;
    parts.push_back(formatSlices(rank, axis, indices[axis]));
    if (axis >= rank - 2 && indices[axis].back() - first < count && count > 1) rangeSizes.push_back(count);
    region.remark = parts.size() == 1 && first + count == shape[axis] ? describePartialTile(first, shape[axis]) : "";
  }
  if (rangeSizes.size() == 2) region.remark = fmt::format("a tile of {}", formatExtents(rangeSizes));
  region.subject = region.elementCount == 1 ? "element " + formatIndex(firstIndex)
                   : parts.empty()          ? "all elements"
                                            : joinStrings(parts, ", ");
  if (region.elementCount == 1) region.remark.clear();
  return region;
}

/// Extends `range` to the nearest multiples of `alignment`, or to `extent`.
Range alignRange(Range range, Index alignment, Index extent) {
  return {range.begin / alignment * alignment, std::min(roundUp(range.end, alignment), extent)};
}

std::vector<Index> listMarked(const std::vector<bool>& marks) {
  std::vector<Index> indices;
  for (Index index = 0; index < std::ssize(marks); ++index)
    if (marks[index]) indices.push_back(index);
  return indices;
}

void addProductRegions(const MismatchOutline& outline, std::vector<TensorRegion>& regions) {
  std::vector<std::vector<Index>> exact, box, alignedBox;
  Index exactCount = 1, maxScatteredCount = 1;
  for (int axis = 0; axis < outline.getRank(); ++axis) {
    const std::vector<Index>& indices = exact.emplace_back(listMarked(outline.hasMismatchByAxis[axis]));
    const Range range{indices.front(), indices.back() + 1};
    box.push_back(listRange(range));
    alignedBox.push_back(listRange(
        axis >= outline.getRank() - 2 && range.size() > 1 ? alignRange(range, 8, outline.shape[axis]) : range));
    exactCount *= std::ssize(indices);
    if (range.size() > std::ssize(indices)) maxScatteredCount = std::max(maxScatteredCount, std::ssize(indices));
  }
  regions.push_back(makeProductRegion(outline.shape, box));
  // Any set of indices describes itself, unless each stands for a whole stripe.
  constexpr Index minStripeSize = 4;
  if (exact != box && exactCount >= minStripeSize * maxScatteredCount)
    regions.push_back(makeProductRegion(outline.shape, exact));
  // An element at the edge of a tile may match by chance.
  if (alignedBox != box) regions.push_back(makeProductRegion(outline.shape, alignedBox));
}

TensorRegion makeFlatRegion(const MismatchOutline& outline) {
  const Range range = outline.flatRange;
  const Index step = std::max<Index>(outline.flatStep, 1), count = ceilDiv(range.size(), step);
  const std::string first = formatIndex(unravelIndex(range.begin, outline.shape)),
                    last = formatIndex(unravelIndex(range.end - 1, outline.shape));
  if (step > 1)
    return {fmt::format("the elements {} apart from {} to {}", step, first, last), "", count,
            [=](const SpanVisitor& visit) {
              for (Index index = range.begin; index < range.end; index += step)
                if (!visit({index, index + 1})) return false;
              return true;
            }};
  const bool isTail = range.end == outline.getElementCount();
  return {isTail ? fmt::format("the last {}, from {} on,", formatCount(count, "element"), first)
                 : fmt::format("the elements from {} to {}", first, last),
          isTail ? describePartialTile(range.begin, range.end) : "", count,
          [=](const SpanVisitor& visit) { return visit(range); }};
}

/// The same columns of the same row in every matrix.
TensorRegion makeMatrixRegion(const MismatchOutline& outline, std::string subject,
                              const std::function<Range(Index)>& getColumns) {
  const Index rowCount = outline.rowCount, columnCount = outline.columnCount,
              totalRowCount = outline.getElementCount() / columnCount;
  TensorRegion region{
      std::move(subject), "", 0, [=](const SpanVisitor& visit) {
        for (Index row = 0; row < totalRowCount; ++row) {
          const Range columns = getColumns(row % rowCount).intersect({0, columnCount});
          if (!columns.empty() && !visit({row * columnCount + columns.begin, row * columnCount + columns.end}))
            return false;
        }
        return true;
      }};
  region.visitSpans([&](Range span) { return region.elementCount += span.size(), true; });
  return region;
}

TensorRegion makeBandRegion(const MismatchOutline& outline) {
  Range band = outline.diagonalRange;
  std::string subject = band.size() == 1 ? (band.begin == 0 ? "the elements of the diagonal"
                                                            : fmt::format("the elements of diagonal {}", band.begin))
                                         : fmt::format("the elements of diagonals {} to {}", band.begin, band.end - 1);
  const auto describeEdge = [](Index diagonal, Index strictDiagonal) {
    return diagonal == 0                ? " and its diagonal"
           : diagonal == strictDiagonal ? ""
                                        : fmt::format(" from diagonal {} on", diagonal);
  };
  if (band.size() > 2 && 4 * (outline.columnCount - band.end) < band.size()) {
    subject = "the elements of the upper triangle" + describeEdge(band.begin, 1);
    band.end = outline.columnCount;
  } else if (band.size() > 2 && 4 * (band.begin + outline.rowCount - 1) < band.size()) {
    subject = "the elements of the lower triangle" + describeEdge(band.end - 1, -1);
    band.begin = -outline.rowCount;
  }
  return makeMatrixRegion(outline, std::move(subject),
                          [band](Index row) { return Range{row + band.begin, row + band.end}; });
}

/// The last rows and the last columns, which a grid size that is rounded down leaves out.
std::optional<TensorRegion> findEdgeRegion(const DiffScan& scan, const MismatchOutline& outline) {
  Index firstRow = outline.rowCount, firstColumn = outline.columnCount;
  const auto getRow = [&](Index index) { return index / outline.columnCount % outline.rowCount; };
  const bool sparesCorner = scan.visitMismatches([&](Index index) {
    const Index row = getRow(index), column = index % outline.columnCount;
    if (2 * row < outline.rowCount) firstColumn = std::min(firstColumn, column);
    if (2 * column < outline.columnCount) firstRow = std::min(firstRow, row);
    return 2 * row >= outline.rowCount || 2 * column >= outline.columnCount;
  });
  if (!sparesCorner || firstRow == outline.rowCount || firstColumn == outline.columnCount ||
      !scan.visitMismatches(
          [&](Index index) { return getRow(index) >= firstRow || index % outline.columnCount >= firstColumn; }))
    return std::nullopt;
  const int rank = outline.getRank();
  TensorRegion region =
      makeMatrixRegion(outline,
                       fmt::format("{} and {}", formatSlices(rank, rank - 2, listRange({firstRow, outline.rowCount})),
                                   formatSlices(rank, rank - 1, listRange({firstColumn, outline.columnCount}))),
                       [=, columnCount = outline.columnCount](Index row) {
                         return Range{row >= firstRow ? 0 : firstColumn, columnCount};
                       });
  region.remark = "the edges of both axes";
  return region;
}

/// A few aligned tiles of `height` × `width` elements, in any matrices.
std::optional<TensorRegion> findTileSetRegion(const DiffScan& scan, const MismatchOutline& outline, Index height,
                                              Index width) {
  constexpr std::size_t maxTileCount = 64, maxListedCount = 4;
  const Index rowCount = outline.rowCount, columnCount = outline.columnCount;
  std::set<Index> corners;
  Range lastSpan;
  if (!scan.visitMismatches([&](Index index) {
        if (index < lastSpan.end) return true;
        const Index column = index % columnCount, start = index - column % width;
        lastSpan = {start, std::min(start + width, index - column + columnCount)};
        corners.insert(start - index / columnCount % rowCount % height * columnCount);
        return corners.size() <= maxTileCount;
      }) ||
      corners.size() < 2)
    return std::nullopt;
  std::vector<std::string> listed;
  for (const Index corner : corners | std::views::take(maxListedCount))
    listed.push_back(formatIndex(unravelIndex(corner, outline.shape)));
  if (corners.size() > maxListedCount) listed.push_back(fmt::format("{} more", corners.size() - maxListedCount));
  TensorRegion region{
      fmt::format("the {} at {}", height == 1 && width == 1 ? "elements" : fmt::format("{}×{} tiles", height, width),
                  formatList(listed)),
      "", 0, [=](const SpanVisitor& visit) {
        for (const Index corner : corners)
          for (Index row = 0; row < std::min(height, rowCount - corner / columnCount % rowCount); ++row)
            if (!visit({corner + row * columnCount,
                        corner + row * columnCount + std::min(width, columnCount - corner % columnCount)}))
              return false;
        return true;
      }};
  region.isScattered = width == 1;
  region.visitSpans([&](Range span) { return region.elementCount += span.size(), true; });
  return region;
}

void addTileSetRegions(const DiffScan& scan, const MismatchOutline& outline, std::vector<TensorRegion>& regions) {
  constexpr Index maxScatteredCount = 4, minWidth = 4;
  const auto addTiles = [&](Index height, Index width) {
    if (auto region = findTileSetRegion(scan, outline, height, width)) regions.push_back(std::move(*region));
  };
  if (scan.getMismatchCount() <= maxScatteredCount) return addTiles(1, 1);
  if (outline.columnCount >= minWidth && outline.getRank() > 2) addTiles(1, outline.columnCount);
  for (Index size = 256; size >= minWidth; size /= 2)
    if (outline.getRank() > 1 || size > minWidth) addTiles(outline.getRank() > 1 ? size : 1, size);
}

}  // namespace

std::vector<TensorRegion> listEnclosingRegions(const DiffScan& scan) {
  const MismatchOutline outline = computeOutline(scan);
  std::vector<TensorRegion> regions;
  addProductRegions(outline, regions);
  if (regions.front().elementCount == scan.getMismatchCount()) return regions;
  if (outline.flatStep == 1 || scan.getMismatchCount() >= 4) regions.push_back(makeFlatRegion(outline));
  if (outline.rowCount > 2 && outline.columnCount > 2) {
    regions.push_back(makeBandRegion(outline));
    if (auto region = findEdgeRegion(scan, outline)) regions.push_back(std::move(*region));
  }
  addTileSetRegions(scan, outline, regions);
  return regions;
}

}  // namespace blascope

#include <fmt/core.h>

#include <numeric>
#include <set>

#include "engine/analysis/diff/index_format.h"
#include "engine/analysis/diff/pattern_search.h"
#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/core/matrix/number.h"

namespace blascope {
namespace {

/// A division of the elements into parts of equal size, which a fault may reorder.
struct Partition {
  std::string noun;  ///< Singular.
  std::string note;  ///< How the parts are numbered, if that is not evident.
  Index partCount = 0, partSize = 0;
  std::function<Index(Index)> getPart;          ///< Of an element.
  std::function<Index(Index)> getPartOffset;    ///< The index of a part's first element.
  std::function<Index(Index)> getMemberOffset;  ///< Of a part's nth element from its first.
};

/// The slices that are `stride` elements apart, and repeat after `extent` of them.
Partition makeSlicePartition(Index elementCount, Index extent, Index stride, std::string noun, std::string note = "") {
  return {std::move(noun),
          std::move(note),
          extent,
          elementCount / extent,
          [=](Index index) { return index / stride % extent; },
          [=](Index part) { return part * stride; },
          [=](Index member) { return member / stride * stride * extent + member % stride; }};
}

Partition makeTilePartition(Index elementCount, Index columnCount, Index height, Index width) {
  const Index tilesPerRow = columnCount / width;
  return {"tile",
          fmt::format(" Tiles are {}×{}, and numbered row by row.", height, width),
          elementCount / (height * width),
          height * width,
          [=](Index index) { return index / columnCount / height * tilesPerRow + index % columnCount / width; },
          [=](Index part) { return part / tilesPerRow * height * columnCount + part % tilesPerRow * width; },
          [=](Index member) { return member / width * columnCount + member % width; }};
}

std::vector<Partition> listAxisPartitions(const PatternSearch& search) {
  const Extents strides = computeRowMajorStrides(search.getShape());
  std::vector<Partition> partitions;
  for (int axis = 0; axis < search.getRank(); ++axis)
    if (const Index extent = search.getShape()[axis]; extent > 1)
      partitions.push_back(makeSlicePartition(search.getElementCount(), extent, strides[axis],
                                              formatSliceNoun(search.getRank(), axis, false)));
  return partitions;
}

/// The tile shapes that divide the last two axes, largest first.
std::vector<std::pair<Index, Index>> listTileShapes(const Extents& shape) {
  std::vector<std::pair<Index, Index>> tiles;
  for (Index height = 256; height > 1 && shape.size() > 1; height /= 2)
    for (Index width = 256; width > 1; width /= 2)
      if (shape.end()[-2] % height == 0 && shape.back() % width == 0 && width < shape.back())
        tiles.emplace_back(height, width);
  std::ranges::stable_sort(tiles, std::greater(),
                           [](std::pair<Index, Index> tile) { return tile.first * tile.second; });
  return tiles;
}

std::vector<Partition> listPartitions(const PatternSearch& search) {
  constexpr Index minTileSize = 16, maxTileCount = 4096;
  const Index elementCount = search.getElementCount();
  const Extents& shape = search.getShape();
  const Extents strides = computeRowMajorStrides(shape);
  std::vector<Partition> partitions = listAxisPartitions(search);
  for (int axis = 1; axis < search.getRank() - 1; ++axis)
    if (shape[axis] > 1 && strides[axis] * shape[axis] < elementCount)
      partitions.push_back(makeSlicePartition(elementCount, elementCount / strides[axis], strides[axis],
                                              formatSliceNoun(search.getRank(), axis, false),
                                              " They are numbered across the leading axes."));
  for (const auto& [height, width] : listTileShapes(shape))
    if (height * width >= std::max(minTileSize, elementCount / maxTileCount))
      partitions.push_back(makeTilePartition(elementCount, shape.back(), height, width));
  return partitions;
}

/// Finds the part of expected that each mismatching part of actual equals.
class SourceFinder {
 public:
  SourceFinder(const PatternSearch& search, const Partition& partition)
      : search_(search), partition_(partition), keyOffset_(partition.getMemberOffset(partition.partSize / 2)) {}

  /// By part of actual. Empty if a part has no source, or the search is too costly.
  std::vector<Index> findSources() {
    // Most partitions fail here, before any work that grows with the mismatches.
    const Index probe = search_.getProbes().front();
    if (!findSource(partition_.getPart(probe), probe - partition_.getPartOffset(partition_.getPart(probe)))) return {};
    std::vector<Index> sources(partition_.partCount);
    std::ranges::iota(sources, 0);
    const bool isComplete = search_.getScan().visitMismatches([&](Index index) {
      const Index part = partition_.getPart(index);
      if (sources[part] != part) return true;
      sources[part] = findSource(part, index - partition_.getPartOffset(part)).value_or(part);
      return sources[part] != part;
    });
    return isComplete ? sources : std::vector<Index>();
  }

 private:
  /// The best match of `part`, which mismatches at `mismatchOffset`.
  std::optional<Index> findSource(Index part, Index mismatchOffset) {
    search_.throwIfStopped();
    const DiffScan& scan = search_.getScan();
    const Index offset = partition_.getPartOffset(part);
    if (keys_.empty())
      for (Index source = 0; source < partition_.partCount; ++source) {
        const Index index = partition_.getPartOffset(source) + keyOffset_;
        keys_.emplace_back(scan.getExpected(index).real(), scan.getLimit(index).getTotal());
      }
    const double key = scan.getActual(offset + keyOffset_).real();
    std::optional<Index> best;
    double minError = std::numeric_limits<double>::infinity();
    remainingWork_ -= partition_.partCount / 16;
    for (Index source = 0; source < partition_.partCount && remainingWork_ > 0; ++source) {
      if (std::abs(keys_[source].first - key) > keys_[source].second || source == part) continue;
      const Index sourceOffset = partition_.getPartOffset(source);
      --remainingWork_;
      if (!search_.fitsPrediction(offset + mismatchOffset, {sourceOffset + mismatchOffset})) continue;
      if (const double error = computeSampledError(offset, sourceOffset); error < minError)
        minError = error, best = source;
    }
    return remainingWork_ > 0 ? best : std::nullopt;
  }

  /// Infinite if a sampled element mismatches.
  double computeSampledError(Index offset, Index sourceOffset) {
    double error = 0;
    for (const Index member : memberOffsets_) {
      --remainingWork_;
      if (!search_.fitsPrediction(offset + member, {sourceOffset + member}))
        return std::numeric_limits<double>::infinity();
      error += computeDistance(search_.getScan().getActual(offset + member),
                               search_.getScan().getExpected(sourceOffset + member));
    }
    return error;
  }

  const PatternSearch& search_;
  const Partition& partition_;
  Index keyOffset_;
  std::vector<Index> memberOffsets_ =
      transformToVector(spreadIndices(partition_.partSize, 256), partition_.getMemberOffset);
  std::vector<std::pair<double, double>> keys_;  ///< By part: one expected value, and its tolerance.
  Index remainingWork_ = 50'000'000;
};

std::string describeSources(const Partition& partition, const std::vector<Index>& sources) {
  std::vector<Index> moved;
  for (Index part = 0; part < std::ssize(sources); ++part)
    if (sources[part] != part) moved.push_back(part);
  const std::string noun = capitalizeSentence(partition.noun);
  if (moved.size() == 1)
    return fmt::format("{} {} is a copy of {} {} of expected.{}", noun, moved[0], partition.noun, sources[moved[0]],
                       partition.note);
  if (moved.size() == 2 && sources[moved[0]] == moved[1] && sources[moved[1]] == moved[0])
    return fmt::format("{}s {} and {} are exchanged.{}", noun, moved[0], moved[1], partition.note);
  const bool hasRepeats = std::set(sources.begin(), sources.end()).size() < sources.size();
  const Index first = moved[0] < 4 ? 0 : moved[0];
  return fmt::format("{}s are {}: {}actual holds those of expected in the order {}.{}", noun,
                     hasRepeats ? "repeated" : "reordered", first == 0 ? "" : fmt::format("from index {} on, ", first),
                     formatSequence({sources.begin() + first, sources.end()}), partition.note);
}

std::optional<PatternFit> verifyPartMap(const PatternSearch& search, const Partition& partition,
                                        const std::function<Index(Index)>& getSourcePart, double candidateCount) {
  return search.verifyIndexMap(
      [&](Index index) {
        const Index part = partition.getPart(index);
        return index - partition.getPartOffset(part) + partition.getPartOffset(getSourcePart(part));
      },
      candidateCount);
}

std::vector<Index> listDivisors(Index value) {
  std::set<Index> divisors{value};
  for (Index divisor = 2; divisor * divisor <= value; ++divisor)
    if (value % divisor == 0) divisors.insert({divisor, value / divisor});
  return {divisors.begin(), divisors.end()};
}

/// Reverses, rotates or interleaves each group of `groupSize` parts.
std::optional<Pattern> findGroupPermutation(const PatternSearch& search, const Partition& partition, Index groupSize) {
  constexpr double candidateCount = 256;
  const auto tryRule = [&](std::string_view participle,
                           const std::function<Index(Index)>& getSource) -> std::optional<Pattern> {
    const auto fit = verifyPartMap(
        search, partition, [&](Index part) { return part - part % groupSize + getSource(part % groupSize); },
        candidateCount);
    if (!fit) return std::nullopt;
    std::vector<Index> order;
    for (Index position = 0; position < std::min<Index>(groupSize, 16); ++position)
      order.push_back(getSource(position));
    const std::string subject = groupSize == partition.partCount
                                    ? fmt::format("The {}s are", partition.noun)
                                    : fmt::format("Each group of {} {}s is", groupSize, partition.noun);
    return search.makePattern(PatternKind::permutation,
                              fmt::format("{} {}: actual holds those of expected in the order {}.", subject, participle,
                                          formatSequence(order)),
                              *fit);
  };
  std::optional<Pattern> pattern = tryRule("reversed", [&](Index position) { return groupSize - 1 - position; });
  if (!pattern && groupSize % 2 == 0)
    pattern = tryRule("rotated by half", [&](Index position) { return (position + groupSize / 2) % groupSize; });
  for (const Index count : listDivisors(groupSize))
    if (!pattern && count < groupSize)
      pattern = tryRule("interleaved",
                        [&](Index position) { return position % count * (groupSize / count) + position / count; });
  return pattern;
}

/// Each tile stored contiguously and read row by row, the converse, or each square tile transposed in place.
std::optional<Pattern> findTiledLayout(const PatternSearch& search, Index height, Index width) {
  constexpr double candidateCount = 256;
  const Index columnCount = search.getShape().back();
  const Partition tiles = makeTilePartition(search.getElementCount(), columnCount, height, width);
  const auto getRow = [&](Index index) { return index / columnCount % height; };
  if (const auto fit = search.verifyIndexMap(
          [&](Index index) {
            return tiles.getPartOffset(index / tiles.partSize) + tiles.getMemberOffset(index % tiles.partSize);
          },
          candidateCount))
    return search.makePattern(
        PatternKind::permutation,
        fmt::format("Actual was stored in contiguous {}×{} tiles, and read row-major.", height, width), *fit);
  if (const auto fit = search.verifyIndexMap(
          [&](Index index) { return tiles.getPart(index) * tiles.partSize + getRow(index) * width + index % width; },
          candidateCount))
    return search.makePattern(
        PatternKind::permutation,
        fmt::format("Actual was stored row-major, and read in contiguous {}×{} tiles.", height, width), *fit);
  if (height != width) return std::nullopt;
  if (const auto fit = search.verifyIndexMap(
          [&](Index index) { return index + (index % width - getRow(index)) * (columnCount - 1); }, candidateCount))
    return search.makePattern(PatternKind::transpose,
                              fmt::format("Each {}×{} tile is transposed in place.", height, width), *fit);
  return std::nullopt;
}

}  // namespace

std::optional<Pattern> findRegularPermutation(const PatternSearch& search) {
  for (const Partition& partition : listAxisPartitions(search))
    for (const Index groupSize : listDivisors(partition.partCount))
      if (auto pattern = findGroupPermutation(search, partition, groupSize)) return pattern;
  for (const auto& [height, width] : listTileShapes(search.getShape()))
    if (auto pattern = findTiledLayout(search, height, width)) return pattern;
  return std::nullopt;
}

std::optional<Pattern> findArbitraryPermutation(const PatternSearch& search) {
  constexpr Index maxPartCount = 1 << 16;
  const Complex probedValue = search.getScan().getActual(search.getProbes().front());
  if (search.getScan().getMismatchCount() == 0 || probedValue == 0.0 || !isFinite(probedValue)) return std::nullopt;
  for (const Partition& partition : listPartitions(search)) {
    if (partition.partCount > maxPartCount) continue;
    const std::vector<Index> sources = SourceFinder(search, partition).findSources();
    if (sources.empty()) continue;
    Index movedCount = 0;
    for (Index part = 0; part < partition.partCount; ++part) movedCount += sources[part] != part ? 1 : 0;
    const auto fit = verifyPartMap(search, partition, [&](Index part) { return sources[part]; }, 1);
    if (fit &&
        search.isSignificant(fit->evidenceCount, static_cast<double>(movedCount) * std::log2(partition.partCount)))
      return search.makePattern(PatternKind::permutation, describeSources(partition, sources), *fit);
  }
  return std::nullopt;
}

}  // namespace blascope

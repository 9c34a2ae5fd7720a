#include <fmt/core.h>

#include "engine/analysis/diff/index_format.h"
#include "engine/analysis/diff/pattern_search.h"
#include "engine/core/base/text.h"

// Patterns of an incorrect address: a constant added to it, or an incorrect pitch.
namespace blascope {
namespace {

/// An incorrect address moves nearly every element, so trying thousands of them is futile for a local error.
bool hasWidespreadMismatches(const PatternSearch& search) {
  return 4 * search.getScan().getMismatchCount() >= search.getInformativeMatchCount();
}

/// 1, -1, 2, -2, … up to `maxDistance`.
std::vector<Index> listShifts(Index maxDistance) {
  std::vector<Index> shifts;
  for (Index distance = 1; distance <= maxDistance; ++distance) shifts.append_range(std::array{distance, -distance});
  return shifts;
}

std::string describeShift(Index shift, const std::string& noun, std::string_view scope) {
  return fmt::format("Actual is expected shifted by {} toward {} indices{}: index i holds the value of index i {} {}.",
                     formatCount(std::abs(shift), noun), shift > 0 ? "higher" : "lower", scope, shift > 0 ? '-' : '+',
                     std::abs(shift));
}

/// Shifts the `extent` slices of `stride` elements in each block of the tensor.
std::optional<Pattern> findShiftOfSlices(const PatternSearch& search, Index extent, Index stride,
                                         const std::string& noun, std::string_view scope) {
  constexpr Index maxDistance = 1 << 16;
  const std::vector<Index> shifts = listShifts(std::min((extent - 1) / 2, maxDistance));
  for (const Index shift : shifts)
    for (const bool wraps : {true, false}) {
      const auto getSource = [&](Index index) {
        const Index sourceSlice = index / stride % extent - shift;
        if (sourceSlice >= 0 && sourceSlice < extent) return index - shift * stride;
        return wraps ? index + ((shift > 0 ? extent : -extent) - shift) * stride : Prediction::noSource;
      };
      if (const auto fit = search.verifyIndexMap(getSource, static_cast<double>(shifts.size())))
        return search.makePattern(PatternKind::offset,
                                  describeShift(shift, noun, scope) + (wraps ? " The shift wraps around." : ""), *fit);
    }
  return std::nullopt;
}

/// Each block of the tensor as lines, whose elements would be adjacent in memory.
struct LineLayout {
  Index lineCount, lineLength;
  bool isColumnMajor;
  std::string lineNoun;  ///< Plural.

  Index getBlockSize() const { return lineCount * lineLength; }
  /// The source of `index`, if lines are stored `storePitch` apart and read `readPitch` apart.
  Index getSource(Index index, Index storePitch, Index readPitch) const {
    const Index offset = index % getBlockSize();
    const Index address = isColumnMajor ? offset % lineCount * readPitch + offset / lineCount
                                        : offset / lineLength * readPitch + offset % lineLength;
    // A later line overwrites an earlier one that it overlaps.
    const Index line = std::min(address / storePitch, lineCount - 1), position = address - line * storePitch;
    if (position >= lineLength) return Prediction::noSource;
    return index - offset + (isColumnMajor ? position * lineCount + line : line * lineLength + position);
  }
};

std::vector<LineLayout> listLineLayouts(const PatternSearch& search) {
  const Extents& shape = search.getShape();
  const int rank = search.getRank();
  const Extents strides = computeRowMajorStrides(shape);
  std::vector<LineLayout> layouts;
  for (int axis = rank - 2; axis >= 0; --axis)
    if (shape[axis] > 1 && strides[axis] > 1)
      layouts.push_back(
          {search.getElementCount() / strides[axis], strides[axis], false, formatSliceNoun(rank, axis, true)});
  if (rank < 2 || shape[rank - 2] == 1 || shape[rank - 1] == 1) return layouts;
  if (shape[rank - 2] * shape[rank - 1] < search.getElementCount())
    layouts.push_back({shape[rank - 2], shape[rank - 1], false, "rows"});
  layouts.push_back({shape[rank - 1], shape[rank - 2], true, "columns"});
  return layouts;
}

/// Pairs of a store pitch and a read pitch, the more common first.
std::vector<std::pair<Index, Index>> listPitchPairs(const LineLayout& layout) {
  constexpr Index maxDistance = 4096, maxPadding = 16;
  const Index length = layout.lineLength;
  std::vector<Index> pitches;
  for (const Index shift : listShifts(std::min(std::max<Index>(length, 256), maxDistance)))
    if (length + shift > 0) pitches.push_back(length + shift);
  for (const Index pitch : {layout.lineCount, length / 2, 2 * length, 3 * length, 4 * length})
    if (pitch != length) pitches.push_back(pitch);
  std::vector<std::pair<Index, Index>> pairs;
  for (const Index pitch : pitches) pairs.append_range(std::array{std::pair{pitch, length}, std::pair{length, pitch}});
  for (Index storePitch = length + 1; storePitch <= length + maxPadding; ++storePitch)
    for (Index readPitch = length + 1; readPitch <= length + maxPadding; ++readPitch)
      if (storePitch != readPitch) pairs.emplace_back(storePitch, readPitch);
  return pairs;
}

}  // namespace

std::optional<Pattern> findShift(const PatternSearch& search) {
  if (!hasWidespreadMismatches(search)) return std::nullopt;
  const Extents& shape = search.getShape();
  const Extents strides = computeRowMajorStrides(shape);
  // A shift of the whole buffer predicts more elements than the same shift within each row.
  std::optional<Pattern> best =
      findShiftOfSlices(search, search.getElementCount(), 1, "element", shape.size() > 1 ? " in memory" : "");
  for (int axis = 0; axis < search.getRank() && search.getRank() > 1; ++axis) {
    search.throwIfStopped();
    const auto pattern =
        findShiftOfSlices(search, shape[axis], strides[axis], formatSliceNoun(search.getRank(), axis, false), "");
    if (pattern && (!best || pattern->explainedCount >= best->explainedCount)) best = pattern;
  }
  return best;
}

std::optional<Pattern> findLeadingDimension(const PatternSearch& search) {
  if (!hasWidespreadMismatches(search)) return std::nullopt;
  for (const LineLayout& layout : listLineLayouts(search)) {
    search.throwIfStopped();
    const std::vector<std::pair<Index, Index>> pairs = listPitchPairs(layout);
    for (const auto& [storePitch, readPitch] : pairs) {
      const auto fit =
          search.verifyIndexMap([&](Index index) { return layout.getSource(index, storePitch, readPitch); },
                                static_cast<double>(pairs.size()));
      if (!fit) continue;
      const bool isStoreError = readPitch == layout.lineLength;
      return search.makePattern(
          PatternKind::leadingDimension,
          fmt::format("Actual was {} with ld {} in place of {}: {} of {} were stored {} apart and read {} apart.",
                      isStoreError ? "stored" : "read", isStoreError ? storePitch : readPitch,
                      isStoreError ? readPitch : storePitch, layout.lineNoun, formatCount(layout.lineLength, "element"),
                      storePitch, readPitch),
          *fit);
    }
  }
  return std::nullopt;
}

}  // namespace blascope

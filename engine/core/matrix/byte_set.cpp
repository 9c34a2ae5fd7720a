#include "engine/core/matrix/byte_set.h"

#include <algorithm>
#include <array>
#include <bit>

#include "engine/core/base/error.h"
#include "engine/core/base/host_buffer.h"
#include "engine/core/base/text.h"

namespace blascope {
namespace {

/// Calls visit(word index, mask) for each word that holds some of the granules.
template <class Visit>
void forEachWord(Range granules, Visit visit) {
  constexpr std::uint64_t fullMask = ~std::uint64_t{0};
  if (granules.empty()) return;
  const Index first = granules.begin / 64;
  const Index last = (granules.end - 1) / 64;
  for (Index word = first; word <= last; ++word)
    visit(word, (word == first ? fullMask << granules.begin % 64 : fullMask) &
                    (word == last ? fullMask >> (63 - (granules.end - 1) % 64) : fullMask));
}

Index countBits(std::uint64_t word) { return word == 0 ? 0 : (~word == 0 ? 64 : std::popcount(word)); }

bool isContiguous(const View& view) {
  return view.hasDisjointStrides() && view.countStoredElements() * getElementSize(view.type) == view.getExtent().size();
}

/// Calls `visit` on runs of bytes that together hold each stored element once.
template <class Visit>
void forEachRun(const View& source, Visit visit) {
  if (source.shape.empty()) return;
  if (isContiguous(source)) return visit(source.getExtent());
  const View view = source.isRowMajorLike() ? source.getTransposed() : source;
  const Index size = getElementSize(view.type);
  View firstEntry = view;
  firstEntry.shape.batch = 1;
  const Range entryRun = isContiguous(firstEntry) ? firstEntry.getExtent() : Range{};
  for (Index batchIndex = 0; batchIndex < view.shape.batch; ++batchIndex) {
    if (const Index shift = batchIndex * view.batchStride * size; !entryRun.empty()) {
      visit(Range{entryRun.begin + shift, entryRun.end + shift});
      continue;
    }
    for (Index col = 0; col < std::min(view.shape.cols, view.shape.rows + view.stored.above); ++col) {
      const Range rows = view.stored.getRowRange(col).intersect({0, view.shape.rows});
      const Index start = view.getAddress({batchIndex, rows.begin, col});
      if (view.rowStride == 1 || view.packing != Packing::none) {
        visit(Range{start, start + rows.size() * size});
        continue;
      }
      for (Index i = 0, position = start; i < rows.size(); ++i, position += view.rowStride * size)
        visit(Range{position, position + size});
    }
  }
}

}  // namespace

Index ByteSet::Runs::countGranulesBelow(Index end) const {
  const Index offset = std::max<Index>(0, end - begin);
  const Index earlierCount = std::min(offset / period, count - 1);
  return earlierCount * length + std::min(offset - earlierCount * period, length);
}

bool ByteSet::Runs::contains(const Runs& other) const {
  if (!other.getExtent().isWithin(getExtent())) return false;
  return count == 1 ||
         ((other.count == 1 || other.period % period == 0) && (other.begin - begin) % period + other.length <= length);
}

ByteSet::ByteSet(Index size, Index granule)
    : size_(size), shift_(std::countr_zero(static_cast<std::uint64_t>(granule))) {}

ByteSet::ByteSet(Index size, Index granule, std::span<const std::uint64_t> bits) : ByteSet(size, granule) {
  if (std::ranges::any_of(bits, [](std::uint64_t word) { return word != 0; })) words_.assign(bits.begin(), bits.end());
}

std::vector<std::uint64_t> ByteSet::toBitmap() const {
  ByteSet copy = *this;
  copy.convertToBitmap();
  return std::move(copy.words_);
}

void ByteSet::forEachRange(const std::function<void(Range)>& visit) const {
  const Index end = 64 * std::ssize(words_);
  const auto findNextBit = [&](Index position, bool isMember) {
    for (; position < end; position += 64 - position % 64)
      if (const std::uint64_t remainingBits =
              (isMember ? words_[position / 64] : ~words_[position / 64]) >> position % 64;
          remainingBits != 0)
        return position + std::countr_zero(remainingBits);
    return end;
  };
  for (Index i = 0, begin = runs_.begin; runs_.length > 0 && i < runs_.count; ++i, begin += runs_.period)
    visit({begin << shift_, std::min(size_, (begin + runs_.length) << shift_)});
  for (Index begin = findNextBit(0, true), runEnd = 0; begin < end; begin = findNextBit(runEnd, true))
    visit({begin << shift_, std::min(size_, (runEnd = findNextBit(begin, false)) << shift_)});
}

std::optional<ByteSet::Runs> ByteSet::findRuns(const View& view) const {
  const Range extent = view.getExtent();
  const Index elementSize = getElementSize(view.type);
  if (view.shape.empty() || !view.isFullyStored() || view.packing != Packing::none || !view.hasDisjointStrides() ||
      !extent.isWithin({0, size_}) || (extent.begin | elementSize) % (Index{1} << shift_) != 0)
    return std::nullopt;
  std::array axes{std::pair{std::abs(view.rowStride), view.shape.rows},
                  std::pair{std::abs(view.colStride), view.shape.cols},
                  std::pair{std::abs(view.batchStride), view.shape.batch}};
  std::ranges::sort(axes);
  Runs runs{extent.begin >> shift_, elementSize >> shift_};
  for (const auto& [elementStride, length] : axes) {
    if (length == 1) continue;
    const Index stride = elementStride * elementSize >> shift_;
    if (runs.count == 1 && stride == runs.length)
      runs.length *= length;
    else if (runs.count == 1)
      runs.period = stride, runs.count = length;
    else if (stride == runs.period * runs.count)
      runs.count *= length;
    else
      return std::nullopt;
  }
  return runs;
}

Range ByteSet::toGranuleRange(Range bytes) const {
  bytes = bytes.intersect({0, size_});
  return bytes.empty() ? Range{} : Range{bytes.begin >> shift_, ((bytes.end - 1) >> shift_) + 1};
}

void ByteSet::convertToBitmap() {
  constexpr Index uncheckedByteLimit = Index{16} << 20;
  const Index wordCount = (size_ >> shift_) / 64 + 1;
  if (wordCount > uncheckedByteLimit / 8 && wordCount > getUsableMemory() / 8)
    throw InputError("an array of {} is too large to trace in this machine's memory",
                     formatByteSize(static_cast<double>(size_)));
  words_.resize(wordCount);
  for (Index i = 0, begin = runs_.begin; i < runs_.count; ++i, begin += runs_.period)
    forEachWord({begin, begin + runs_.length}, [&](Index word, std::uint64_t mask) { words_[word] |= mask; });
  runs_ = {};
}

Index ByteSet::countBytes(Range bytes) const {
  const Range granules = toGranuleRange(bytes);
  if (words_.empty())
    return (runs_.countGranulesBelow(granules.end) - runs_.countGranulesBelow(granules.begin)) << shift_;
  Index granuleCount = 0;
  forEachWord(granules, [&](Index word, std::uint64_t mask) { granuleCount += countBits(words_[word] & mask); });
  return granuleCount << shift_;
}

Index ByteSet::add(Range bytes) {
  const Range granules = toGranuleRange(bytes);
  if (granules.empty()) return 0;
  const Index existingBytes = countBytes(bytes);
  if (words_.empty()) {
    const Range extent = empty() ? granules : runs_.getExtent();
    if (runs_.count == 1 && granules.begin <= extent.end && granules.end >= extent.begin) {
      const Index begin = std::min(extent.begin, granules.begin);
      runs_ = {begin, std::max(extent.end, granules.end) - begin};
      return existingBytes;
    }
    convertToBitmap();
  }
  forEachWord(granules, [&](Index word, std::uint64_t mask) { words_[word] |= mask; });
  return existingBytes;
}

void ByteSet::remove(Range bytes) {
  const Range granules = toGranuleRange(bytes);
  if (words_.empty()) {
    const Range extent = runs_.getExtent();
    if (granules.intersect(extent).empty()) return;
    if (extent.isWithin(granules)) return void(runs_ = {});
    if (runs_.count == 1 && granules.end >= extent.end) return void(runs_.length = granules.begin - extent.begin);
    if (runs_.count == 1 && granules.begin <= extent.begin)
      return void(runs_ = {granules.end, extent.end - granules.end});
    convertToBitmap();
  }
  forEachWord(granules, [&](Index word, std::uint64_t mask) { words_[word] &= ~mask; });
}

Index ByteSet::add(const View& view) {
  if (const auto runs = words_.empty() ? findRuns(view) : std::nullopt) {
    if (empty()) return runs_ = *runs, 0;
    if (runs_.contains(*runs)) return runs->length * runs->count << shift_;
  }
  Index existingBytes = 0;
  forEachRun(view, [&](Range run) { existingBytes += add(run); });
  return existingBytes;
}

void ByteSet::remove(const View& view) {
  forEachRun(view, [&](Range run) { remove(run); });
}

ByteSet::Coverage ByteSet::computeCoverage(const View& view) const {
  if (const auto runs = words_.empty() ? findRuns(view) : std::nullopt) {
    const Index byteCount = runs->length * runs->count << shift_;
    if (empty()) return {.outsideBytes = byteCount, .outsideSpan = view.getExtent()};
    if (runs_.contains(*runs)) return {.insideBytes = byteCount};
  }
  Coverage result;
  const Index granule = Index{1} << shift_;
  forEachRun(view, [&](Range run) {
    run = run.intersect({0, size_});
    const Index insideBytes = std::min(countBytes(run), run.size());
    result.insideBytes += insideBytes;
    if (insideBytes == run.size()) return;
    // Trims the run to its first and last missing granule, by binary search.
    for (Index step = std::bit_floor(static_cast<std::uint64_t>(run.size())); step >= granule && insideBytes > 0;
         step /= 2) {
      if (step < run.size() && countBytes({run.begin, run.begin + step}) == step) run.begin += step;
      if (step < run.size() && countBytes({run.end - step, run.end}) == step) run.end -= step;
    }
    result.outsideSpan = result.outsideBytes == 0 ? run
                                                  : Range{std::min(result.outsideSpan.begin, run.begin),
                                                          std::max(result.outsideSpan.end, run.end)};
    result.outsideBytes += run.size() - std::min(countBytes(run), run.size());
  });
  return result;
}

}  // namespace blascope

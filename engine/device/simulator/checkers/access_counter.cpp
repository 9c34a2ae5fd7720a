#include "engine/device/simulator/checkers/access_counter.h"

#include <algorithm>
#include <ranges>

namespace blascope::simulator {
namespace {

constexpr int sectorBytes = 32, bankCount = 32, bankBytes = 4;

int countSectors(const MemoryAccess& access) {
  // Most requests lie within the 64 sectors that start at their first.
  const auto getSector = [start = access.region.address, offsets = access.offsets.data()](Word lane) {
    return (start + offsets[lane]) / sectorBytes;
  };
  const Word first = getSector(getFirstLane(access.lanes));
  const int nearbyCount = runVectorized([=, lanes = Word{access.lanes}] {
    Word sectors = 0, distances = 0;
#pragma omp simd reduction(| : sectors, distances)
    for (Word lane = 0; lane < laneCount; ++lane) {
      const Word distance = (getSector(lane) - first) & (0 - (lanes >> lane & 1));
      sectors |= Word{1} << distance % 64;
      distances |= distance;
    }
    return distances < 64 ? std::popcount(sectors) : 0;
  });
  if (nearbyCount > 0) return nearbyCount;

  std::array<Word, laneCount> sectors{};
  auto* end = sectors.data();
  for (const int lane : Lanes{access.lanes})
    if (end == sectors.data() || end[-1] != getSector(lane)) *end++ = getSector(lane);
  std::sort(sectors.data(), end);
  return static_cast<int>(std::unique(sectors.data(), end) - sectors.data());
}

/// The most distinct words that `lanes` need from one bank. A wide access is represented by its first word.
int countBankPasses(const MemoryAccess& access, LaneMask lanes) {
  std::array<std::array<std::uint32_t, laneCount>, bankCount> words;
  std::array<std::uint8_t, bankCount> counts{};
  int passCount = 0;
  for (const int lane : Lanes{lanes}) {
    const auto word = static_cast<std::uint32_t>(access.offsets[lane] / bankBytes);
    const std::uint32_t bank = word % bankCount;
    if (std::ranges::contains(std::span(words[bank].data(), counts[bank]), word)) continue;
    words[bank][counts[bank]++] = word;
    passCount = std::max<int>(passCount, counts[bank]);
  }
  return passCount;
}

bool doNeighborsShareAddresses(const MemoryAccess& access, int distance) {
  for (const int lane : Lanes{access.lanes})
    if (hasLane(access.lanes, lane ^ distance) && access.offsets[lane] != access.offsets[lane ^ distance]) return false;
  return true;
}

int countWavefronts(const MemoryAccess& access) {
  const int groupSize = getLaneGroupSize(access);
  int wavefrontCount = 0;
  for (int first = 0; first < laneCount; first += groupSize)
    wavefrontCount += countBankPasses(access, access.lanes & getLowBits(groupSize) << first);
  return wavefrontCount;
}

}  // namespace

/// A wavefront carries 128 bytes, so 8-byte accesses go by half warps and 16-byte ones by quarters. A load
/// serves twice as many lanes at once if they share addresses in pairs.
int getLaneGroupSize(const MemoryAccess& access) {
  const int groupSize = std::min(laneCount, bankCount * bankBytes / access.getByteCount());
  return groupSize < laneCount && access.kind == AccessKind::load &&
                 (doNeighborsShareAddresses(access, 1) || doNeighborsShareAddresses(access, 2))
             ? 2 * groupSize
             : groupSize;
}

int countTransactions(const MemoryAccess& access) {
  return access.region.description.space == AddressSpace::global ? countSectors(access) : countWavefronts(access);
}

void AccessTotals::add(const MemoryAccess& access, Index transactionCount) {
  if (totals_.empty()) totals_.resize(program_->locations.size());
  Total& total = totals_[access.instruction.location][std::to_underlying(access.region.description.space)]
                        [std::to_underlying(access.kind)];
  total.requestCount += access.isFirstRegion ? 1 : 0;
  total.transactionCount += transactionCount;
}

void AccessTotals::append(const AccessTotals& other) {
  totals_.resize(program_->locations.size());
  for (std::size_t location = 0; location < other.totals_.size(); ++location)
    for (int space = 0; space < 2; ++space)
      for (int kind = 0; kind < 3; ++kind) {
        totals_[location][space][kind].requestCount += other.totals_[location][space][kind].requestCount;
        totals_[location][space][kind].transactionCount += other.totals_[location][space][kind].transactionCount;
      }
}

std::vector<AccessCounters> AccessTotals::expandCounters() const {
  std::vector<AccessCounters> counters;
  for (std::size_t location = 0; location < totals_.size(); ++location)
    for (const AddressSpace space : {AddressSpace::global, AddressSpace::shared})
      for (const AccessKind kind : {AccessKind::load, AccessKind::store, AccessKind::atomic}) {
        const auto [requestCount, transactionCount] =
            totals_[location][std::to_underlying(space)][std::to_underlying(kind)];
        if (transactionCount == 0) continue;
        AccessCounters& entry = counters.emplace_back(program_->locations[location], space, kind, requestCount);
        (space == AddressSpace::global ? entry.sectors : entry.wavefronts) = transactionCount;
      }
  std::ranges::stable_sort(counters, {}, &AccessCounters::location);
  return counters;
}

void AccessCounter::onAccess(const MemoryAccess& access) {
  const AddressSpace space = access.region.description.space;
  if (space == AddressSpace::global || space == AddressSpace::shared) totals_.add(access, countTransactions(access));
}

}  // namespace blascope::simulator

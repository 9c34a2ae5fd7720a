#include "engine/analysis/inspect/block_accesses.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>
#include <tuple>

#include "engine/core/base/text.h"

namespace blascope::inspect {
namespace {

void mergeRanges(ByteRanges& ranges) {
  std::ranges::sort(ranges, {}, &Range::begin);
  ByteRanges merged;
  for (const Range& range : ranges) {
    if (merged.empty() || range.begin > merged.back().end) merged.push_back(range);
    merged.back().end = std::max(merged.back().end, range.end);
  }
  ranges = std::move(merged);
}

/// Appends the bytes of each lane, joining those that continue the previous range.
void appendRequestBytes(const Request& request, ByteRanges& ranges) {
  for (std::uint32_t lanes = request.lanes; lanes != 0; lanes &= lanes - 1) {
    const Index offset = request.offsets[std::countr_zero(lanes)];
    if (ranges.empty() || offset < ranges.back().begin || offset > ranges.back().end)
      ranges.push_back({offset, offset});
    ranges.back().end = std::max(ranges.back().end, offset + request.byteCount);
  }
}

void finishFootprint(ArrayFootprint& footprint) {
  for (ByteRanges& ranges : footprint.bytesByPhase | std::views::values) {
    mergeRanges(ranges);
    footprint.bytes.append_range(ranges);
  }
  mergeRanges(footprint.bytes);
  const ArrayGrid& grid = footprint.grid;
  for (const Range& range : footprint.bytes) {
    const ElementIndex first = grid.getCell(range.begin), last = grid.getCell(range.end - 1);
    Rect rect = uniteRects({0, first.row, first.col, 1, 1}, {0, last.row, last.col, 1, 1});
    // A range that continues on the next line spans every position in a line.
    if (grid.kind == ArrayGrid::Kind::columnMajor && rect.cols > 1) rect.row = 0, rect.rows = grid.lineLength;
    if (grid.kind != ArrayGrid::Kind::columnMajor && rect.rows > 1) rect.col = 0, rect.cols = grid.lineLength;
    footprint.bounds = uniteRects(footprint.bounds, rect);
  }
}

std::string formatAverage(double value) { return fmt::format("{:g}", std::round(value * 10) / 10); }

}  // namespace

std::span<const Request* const> AccessSite::getPhaseRequests(int phase) const {
  return std::ranges::equal_range(requests, phase, {}, &Request::interval);
}

std::span<const Request* const> AccessSite::findRequests(int phase, int warp) const {
  return std::ranges::equal_range(getPhaseRequests(phase), warp, {}, &Request::warp);
}

bool containsByte(const ByteRanges& ranges, Index byte) {
  const auto range = std::ranges::upper_bound(ranges, byte, {}, &Range::end);
  return range != ranges.end() && range->begin <= byte;
}

int BlockAccesses::findWorstSite(const std::function<bool(const AccessSite&)>& isCandidate) const {
  // Among equals, the last access to shared memory is the one that padding or swizzling was added for.
  const auto getRank = [&](int index) {
    return std::tuple(sites[index].cost.getExcess(), sites[index].isShared, index);
  };
  int worst = -1;
  for (int index = 0; index < std::ssize(sites); ++index)
    if (isCandidate(sites[index]) && (worst < 0 || getRank(index) > getRank(worst))) worst = index;
  return worst;
}

BlockAccesses summarizeBlockAccesses(const ResolvedCase& resolved, std::shared_ptr<const simulator::BlockTrace> trace,
                                     const TaskContext& task) {
  BlockAccesses block{std::move(trace)};
  std::map<std::tuple<int, simulator::AccessKind, int>, AccessSite> sites;
  for (const Request& request : block.trace->accesses) {
    task.throwIfStopped();
    const simulator::MemoryObject& object = block.trace->objects[request.objectIndex];
    const int line = block.trace->locations[request.locationIndex].line;
    AccessSite& site = sites
                           .try_emplace({line, request.access, request.objectIndex}, line, request.objectIndex,
                                        request.access, object.space == simulator::AddressSpace::shared)
                           .first->second;
    const AccessCost cost = computeRequestCost(request, site.isShared);
    site.cost = {site.cost.requestCount + 1, site.cost.transactionCount + cost.transactionCount,
                 site.cost.minTransactionCount + cost.minTransactionCount};
    site.requests.push_back(&request);
    const auto [footprint, isNew] = block.footprints.try_emplace(request.objectIndex);
    if (isNew) {
      footprint->second.grid = makeArrayGrid(resolved, object);
      block.objectOrder.push_back(request.objectIndex);
    }
    appendRequestBytes(request, footprint->second.bytesByPhase[request.interval]);
    block.phaseCount = std::max(block.phaseCount, request.interval + 1);
  }
  block.sites.assign_range(sites | std::views::values | std::views::as_rvalue);
  for (AccessSite& site : block.sites)
    std::ranges::stable_sort(site.requests, {},
                             [](const Request* request) { return std::pair(request->interval, request->warp); });
  for (ArrayFootprint& footprint : block.footprints | std::views::values) {
    task.throwIfStopped();
    finishFootprint(footprint);
  }
  std::ranges::stable_sort(block.objectOrder, {}, [&](int objectIndex) {
    const int operand = block.footprints.at(objectIndex).grid.operand;
    return operand < 0 ? 1 : resolved.operands[operand].isAssigned ? 2 : 0;
  });
  return block;
}

std::vector<int> listActiveLanes(const Request& request) {
  std::vector<int> lanes;
  for (std::uint32_t mask = request.lanes; mask != 0; mask &= mask - 1) lanes.push_back(std::countr_zero(mask));
  return lanes;
}

Index countDistinctBytes(const Request& request) {
  // Every access is aligned to its size, so two either coincide or are disjoint.
  std::array<Index, warpSize> offsets{};
  Index* end = offsets.data();
  for (std::uint32_t lanes = request.lanes; lanes != 0; lanes &= lanes - 1)
    *end++ = request.offsets[std::countr_zero(lanes)];
  if (!std::is_sorted(offsets.data(), end)) std::sort(offsets.data(), end);
  return (std::unique(offsets.data(), end) - offsets.data()) * request.byteCount;
}

AccessCost computeRequestCost(const Request& request, bool isShared) {
  if (!isShared) return {1, request.transactionCount, ceilDiv(countDistinctBytes(request), sectorSize)};
  Index groupCount = 0;
  for (std::uint64_t lanes = request.lanes; lanes != 0; lanes >>= request.laneGroupSize)
    groupCount += std::countr_zero(lanes) < request.laneGroupSize ? 1 : 0;
  return {1, request.transactionCount, groupCount};
}

std::array<int, warpSize> assignWavefronts(const Request& request) {
  std::array<int, warpSize> wavefronts{};
  std::map<Index, std::vector<Index>> wordsByBank;
  int group = -1, firstWavefront = 0, wavefrontCount = 0;
  for (const int lane : listActiveLanes(request)) {
    if (std::exchange(group, lane / request.laneGroupSize) != group) {
      wordsByBank.clear();
      firstWavefront = wavefrontCount;
    }
    const Index word = request.offsets[lane] / bankSize;
    std::vector<Index>& words = wordsByBank[word % bankCount];
    if (!std::ranges::contains(words, word)) words.push_back(word);
    wavefronts[lane] = firstWavefront + static_cast<int>(std::ranges::find(words, word) - words.begin());
    wavefrontCount = std::max(wavefrontCount, wavefronts[lane] + 1);
  }
  return wavefronts;
}

std::string formatCostPerRequest(const AccessCost& cost, bool isShared) {
  const std::string average = formatAverage(cost.getTransactionsPerRequest());
  return fmt::format("{} {}{}/request", average, isShared ? "wavefront" : "sector", average == "1" ? "" : "s");
}

std::string formatCostRating(const AccessCost& cost, bool isShared) {
  if (cost.getExcess() == 0) return isShared ? "no bank conflicts" : "coalesced";
  if (!isShared) return cost.getExcessFactor() > 2 ? "uncoalesced" : "partly coalesced";
  return cost.getExcessFactor() < 1.5 ? "some bank conflicts"
                                      : formatAverage(cost.getExcessFactor()) + "-way bank conflict";
}

std::string describeRequestCost(const Request& request, bool isShared) {
  const AccessCost cost = computeRequestCost(request, isShared);
  const std::string transactions = formatCount(cost.transactionCount, isShared ? "wavefront" : "sector");
  if (isShared)
    return cost.getExcess() == 0 ? fmt::format("{}, since no bank has to serve two words at once.", transactions)
                                 : fmt::format("{} instead of {}, since a bank serves one word at a time.",
                                               transactions, cost.minTransactionCount);
  const Index usedBytes = countDistinctBytes(request), movedBytes = cost.transactionCount * sectorSize;
  return fmt::format("{}{}, with {} of {} bytes used.", transactions,
                     cost.getExcess() == 0 ? "" : fmt::format(" instead of {}", cost.minTransactionCount),
                     formatInteger(usedBytes), formatInteger(movedBytes));
}

}  // namespace blascope::inspect

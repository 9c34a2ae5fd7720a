#pragma once

#include <map>
#include <memory>
#include <span>

#include "engine/analysis/inspect/array_grid.h"
#include "engine/core/base/task_context.h"
#include "engine/device/simulator/report.h"

namespace blascope::inspect {

using Request = simulator::TracedAccess;

/// Transactions are sectors in global memory, and wavefronts in shared memory.
struct AccessCost {
  Index requestCount = 0, transactionCount = 0;
  Index minTransactionCount = 0;  ///< What the same bytes would take if they were contiguous and aligned.

  Index getExcess() const { return transactionCount - minTransactionCount; }
  double getExcessFactor() const { return static_cast<double>(transactionCount) / minTransactionCount; }
  double getTransactionsPerRequest() const { return static_cast<double>(transactionCount) / requestCount; }
};

/// The requests of one source line to one array, in one direction.
struct AccessSite {
  int line = 0, objectIndex = 0;
  simulator::AccessKind access = simulator::AccessKind::load;
  bool isShared = false;
  AccessCost cost;
  std::vector<const Request*> requests;  ///< By phase, then by warp, then in order of execution.

  /// A phase is the number of barriers that the block has passed.
  std::span<const Request* const> getPhaseRequests(int phase) const;
  std::span<const Request* const> findRequests(int phase, int warp) const;
};

/// Disjoint byte ranges, in ascending order.
using ByteRanges = std::vector<Range>;
bool containsByte(const ByteRanges& ranges, Index byte);

/// The part of one array that a block accesses.
struct ArrayFootprint {
  ArrayGrid grid;
  Rect bounds;  ///< In cells of `grid`.
  ByteRanges bytes;
  std::map<int, ByteRanges> bytesByPhase;
};

/// One block's requests to global and shared memory, by source line and by array.
struct BlockAccesses {
  std::shared_ptr<const simulator::BlockTrace> trace;  ///< Owns the requests.
  std::vector<AccessSite> sites;                       ///< By line, with loads first.
  std::map<int, ArrayFootprint> footprints;            ///< By object index.
  std::vector<int> objectOrder;                        ///< Object indices: inputs, shared arrays, then outputs.
  int phaseCount = 1;

  /// Returns the index of the site with the most excess transactions among those that satisfy `isCandidate`, or -1.
  int findWorstSite(const std::function<bool(const AccessSite&)>& isCandidate) const;
};

/// Throws Cancelled.
BlockAccesses summarizeBlockAccesses(const ResolvedCase& resolved, std::shared_ptr<const simulator::BlockTrace> trace,
                                     const TaskContext& task);

std::vector<int> listActiveLanes(const Request& request);
/// The number of different bytes that the lanes access.
Index countDistinctBytes(const Request& request);
AccessCost computeRequestCost(const Request& request, bool isShared);
/// For a request to shared memory: the index of the wavefront that serves each active lane.
std::array<int, warpSize> assignWavefronts(const Request& request);

/// "32 sectors/request", "1 wavefront/request"
std::string formatCostPerRequest(const AccessCost& cost, bool isShared);
/// "uncoalesced", "32-way bank conflict", "no bank conflicts"
std::string formatCostRating(const AccessCost& cost, bool isShared);
/// One sentence on what `request` costs, and what it could cost.
std::string describeRequestCost(const Request& request, bool isShared);

}  // namespace blascope::inspect

#pragma once

#include "engine/device/simulator/checkers/checker.h"

namespace blascope::simulator {

/// The sectors of a request to global memory, or the wavefronts of one to shared memory.
int countTransactions(const MemoryAccess& access);
/// How many consecutive lanes of a request to shared memory can share a wavefront.
int getLaneGroupSize(const MemoryAccess& access);

/// Requests, and sectors or wavefronts, by location, address space and direction.
class AccessTotals {
 public:
  explicit AccessTotals(const Program& program) : program_(&program) {}

  void add(const MemoryAccess& access, Index transactionCount);
  void append(const AccessTotals& other);
  std::vector<AccessCounters> expandCounters() const;

 private:
  struct Total {
    Index requestCount = 0, transactionCount = 0;
  };
  /// By AddressSpace, global or shared, and by AccessKind.
  using LocationTotals = std::array<std::array<Total, 3>, 2>;

  const Program* program_;
  std::vector<LocationTotals> totals_;
};

/// Counts what the memory system of a GPU would do for each request.
class AccessCounter final : public Checker {
 public:
  explicit AccessCounter(AccessTotals& totals) : totals_(totals) {}

  void onAccess(const MemoryAccess& access) override;

 private:
  AccessTotals& totals_;
};

}  // namespace blascope::simulator

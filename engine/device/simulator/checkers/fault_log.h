#pragma once

#include "engine/device/simulator/checkers/launch_layout.h"

namespace blascope::simulator {

/// A Fault with indices in place of names.
struct FaultRecord {
  FaultKind kind;
  CompactSite site;
  std::optional<CompactSite> otherSite;
  const Region* region = nullptr;
  Index offset = 0, byteCount = 0, maxDistance = 0, count = 1;
  std::string detail;
};

/// Keeps the first of the faults that have the same kind, lines and region, and counts the others.
class FaultLog {
 public:
  void add(const FaultRecord& fault);
  void append(const FaultLog& later);
  bool empty() const { return records_.empty(); }
  std::vector<Fault> expandFaults(const LaunchLayout& layout) const;

 private:
  using Key = std::tuple<FaultKind, int, std::optional<AccessKind>, int, const Region*>;
  std::vector<FaultRecord> records_;
  std::map<Key, std::size_t> indices_;
};

}  // namespace blascope::simulator

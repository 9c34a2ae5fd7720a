#include "engine/device/simulator/checkers/fault_log.h"

namespace blascope::simulator {

void FaultLog::add(const FaultRecord& fault) {
  // A store that races with a load on some line may race with a store on that line too.
  const int otherKey =
      fault.otherSite ? 2 * fault.otherSite->location + (fault.otherSite->access == AccessKind::store ? 1 : 0) : -1;
  const Key key{fault.kind, fault.site.location, fault.site.access, otherKey, fault.region};
  const auto [entry, isNew] = indices_.try_emplace(key, records_.size());
  if (isNew) return records_.push_back(fault);
  FaultRecord& first = records_[entry->second];
  first.count += fault.count;
  first.maxDistance = std::max(first.maxDistance, fault.maxDistance);
}

void FaultLog::append(const FaultLog& later) {
  for (const FaultRecord& fault : later.records_) add(fault);
}

std::vector<Fault> FaultLog::expandFaults(const LaunchLayout& layout) const {
  std::vector<Fault> faults;
  for (const FaultRecord& record : records_)
    faults.push_back({record.kind, layout.expandSite(record.site),
                      record.otherSite.transform([&](const CompactSite& site) { return layout.expandSite(site); }),
                      record.region != nullptr ? std::optional(record.region->description) : std::nullopt,
                      record.offset, record.byteCount, record.maxDistance, record.count, record.detail});
  return faults;
}

}  // namespace blascope::simulator

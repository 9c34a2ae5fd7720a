#pragma once

#include <unordered_map>

#include "engine/frontend/program/runtime/device_memory.h"

namespace blascope::program {

/// What a step does to one allocation.
struct AllocationEffect {
  Allocation* allocation = nullptr;
  Footprint read, written;
  bool isAtomic = false;
};

/// The results of calls and launches, so that one with the same arguments and inputs is not computed again.
class StepCache {
 public:
  struct Entry {
    std::vector<AllocationEffect> effects;
    std::vector<capture::BufferAccess> accesses;  ///< One for each effect.
  };

  /// `key` identifies the step and its arguments. Null unless the allocations are as they were before such a step.
  const Entry* findEntry(const std::string& key) const;
  void addEntry(const std::string& key, Entry entry);

 private:
  std::unordered_map<std::string, std::deque<Entry>> entries_;
};

}  // namespace blascope::program

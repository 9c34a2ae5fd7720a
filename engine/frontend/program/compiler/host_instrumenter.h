#pragma once

#include <string>
#include <vector>

namespace blascope::program {

struct SitePosition {
  std::string file;
  int line = 0, column = 0;
};

struct InstrumentedUnit {
  std::string ir;
  std::vector<SitePosition> sites;
};

/// Adds calls of blascope/host_hooks.h to the unoptimised LLVM IR of host code, and removes its debug information:
/// - each call in the program's own files records its site;
/// - each load, store and memcpy is checked against device and watched memory, and each load against the poison;
/// - local and static arrays are registered with their bounds.
InstrumentedUnit instrumentHostCode(std::string_view ir, int unitIndex, const std::vector<std::string>& programFiles);

}  // namespace blascope::program

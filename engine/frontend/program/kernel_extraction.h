#pragma once

#include <set>

#include "engine/frontend/capture/run_format.h"

namespace blascope::program {

struct ExtractedKernels {
  struct Origin {
    Index file = -1, line = 0;
  };
  std::string source;
  std::vector<Origin> origins;  ///< One for each line of `source`.
};

/// The declarations of a program that `kernels` need, without its host code, as the `kernel` of a case. Only the
/// files of `run` are searched. The result may not compile, or may compute something else, so it must be verified.
ExtractedKernels extractKernels(const capture::Run& run, const std::set<std::string>& kernels);

}  // namespace blascope::program

#pragma once

#include "engine/analysis/check/check_result.h"

namespace blascope {

/// The call sites and operands that the repair search considers: all of them in a short program. In a long one, each
/// candidate evaluates every call, so the number of sites is limited.
struct Suspects {
  std::vector<int> sites;
  std::vector<bool> operands;  ///< Indexed by operand.
};

Suspects findSuspects(const CheckResult& outcome);

}  // namespace blascope

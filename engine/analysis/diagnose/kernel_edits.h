#pragma once

#include "engine/analysis/diagnose/diagnosis.h"

namespace blascope {

/// A change to one launch in the code.
struct LaunchEdit {
  std::vector<std::pair<Span, std::string>> replacements;
  std::string description;       ///< "launch a grid of 2×4 blocks"
  std::optional<Finding> cause;  ///< The root cause, if this edit fixes the case.
  bool isWorkaround = false;     ///< It may only hide a mistake in the kernel's source, whose fix is preferred.
};

/// The candidate edits, most likely first.
std::vector<LaunchEdit> proposeLaunchEdits(const CheckResult& outcome);

}  // namespace blascope

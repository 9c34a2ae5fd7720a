#pragma once

#include "engine/analysis/diagnose/diagnosis.h"
#include "engine/frontend/capture/resolved_call.h"

namespace blascope::capture {

/// Arrays that the call reads beyond the bytes that the program's copies initialized.
struct UninitializedReads {
  std::vector<Finding> certain;        ///< No other write can have initialized the bytes.
  std::vector<std::string> suspected;  ///< A kernel may have written them, but the copy was sized in elements.
};
UninitializedReads findUninitializedReads(const CallStart& call, const ResolvedCall& resolvedCall);

}  // namespace blascope::capture

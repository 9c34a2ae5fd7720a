#pragma once

#include "engine/analysis/synthesis/call_search.h"

namespace blascope {

/// A correct call that keeps the user's argument text wherever it is valid at every size.
struct CallCandidate {
  CallText call;
  std::vector<Param> changedParams;       ///< The arguments whose values differ from the user's.
  std::vector<Param> coincidentalParams;  ///< The arguments that differ only at other sizes.
  double distance = 0;
};

/// Returns the correct calls of `family` that can replace the call at `site`, in order of increasing `distance`.
std::vector<CallCandidate> findNearestCalls(const ResolvedCase& resolved, int site, const CallSearch& search,
                                            const Family& family);

/// Returns the code with the call at `site` replaced by `call`, and the pointer mode set as `call` needs.
std::string replaceCall(const ResolvedCase& resolved, int site, const CallText& call);

}  // namespace blascope

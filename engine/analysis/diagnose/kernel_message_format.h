#pragma once

#include "engine/model/case/resolved_case.h"

// Phrases that the findings about kernels share.
namespace blascope {

/// "line 7"
std::string formatKernelLine(int line);
/// "On line 7, `c[i * n + j] = sum;`", with the kernel's name if the code has several launches. `step` may be -1.
std::string formatKernelLocation(const ResolvedCase& resolved, int step, int line);
/// "12 such accesses"
std::string formatAccessCount(Index count);
/// For Finding::kernelLines: those of the two lines that are known, once each.
std::vector<int> listKernelLines(int line, int otherLine);

}  // namespace blascope

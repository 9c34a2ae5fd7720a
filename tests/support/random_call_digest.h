#pragma once

#include "tests/support/random_call.h"

namespace blascope {

/// A token for a record: "!7" for a status other than success, or else a digest of every value in memory. The sign of
/// zero and the NaN payload are ignored.
std::string computeDigest(const RandomCall& randomCall, const RunResult& result);

/// The record token for a call whose result depends on the kernel that the library selects.
inline constexpr std::string_view kernelDependent = "~";

bool differOnlyInNan(const RandomCall& randomCall, const RunResult& model, const RunResult& library);
/// True if values differ by at most one step of the digest's grid, or by a few roundings.
bool differOnlyInRounding(const RandomCall& randomCall, const RunResult& model, const RunResult& library);

/// The call and its modes, on one line.
std::string formatRandomCall(const RandomCall& randomCall);

/// The first few elements on which two runs differ.
std::string formatDifferences(const RandomCall& randomCall, const RunResult& model, const RunResult& library);

}  // namespace blascope

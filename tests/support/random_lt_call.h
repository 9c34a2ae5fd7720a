#pragma once

#include "tests/support/random_call.h"

namespace blascope {

/// Changing the generated calls invalidates tests/engine/device/cublaslt_record.txt.
RandomCall makeRandomLtCall(int iteration);

/// A call's status, or a weighted sum of its outputs.
struct LtChecksum {
  Status status = Status::success;
  double sum = 0;
  double tolerance = 0;  ///< 0 unless the GPU approximates a function or rounds an intermediate value.
};
LtChecksum computeChecksum(const RandomCall& randomCall, const RunResult& result);
/// "!15" for a status, or else the sum.
std::string formatChecksum(const LtChecksum& checksum);
bool matchesRecord(const LtChecksum& checksum, const std::string& record);

/// Compares the status and every element of every buffer. Empty if they agree.
std::string formatLtDifferences(const RandomCall& randomCall, const RunResult& model, const RunResult& library);
/// The arguments that differ from their defaults.
std::string formatLtCall(const Call& call);

}  // namespace blascope

#pragma once

#include "engine/analysis/benchmark/benchmark_result.h"
#include "engine/analysis/check/check_result.h"

namespace blascope {

struct MeasureOptions {
  double milliseconds = 100;  ///< The sampling time limit for one point.
  double maxCpuFlops = 0;     ///< The FLOP limit for timing OpenBLAS, whose calls cannot be cancelled.
  /// Above these thresholds, if the code is proved correct, sampled elements replace the full check.
  double samplingFlopThreshold = 4e10, samplingElementThreshold = 1 << 24;
  bool includeCopies = true;  ///< Time the copies too.
  bool isVerified = false;    ///< The kernels have matched at other sizes, which replaces a proof.
};

struct Measurement {
  BenchmarkPoint point;
  Matrix result;  ///< The result of the first assignment. Its bytes are null if there is none.
};

/// Times a case, and checks the result of its last sample. Throws InputError, DeviceError and Cancelled.
Measurement measureCase(const ResolvedCasePtr& resolved, Device& device, const MeasureOptions& options,
                        const TaskContext& task);

/// The cold time in milliseconds of a valid `call` on constant data, which needs no fill, copy or check. Each array
/// gets a separate buffer, so none may be a pointer array. Returns 0 if `device` reports no time.
double timeWithoutData(const Call& call, Device& device, double maxMilliseconds, const TaskContext& task);

}  // namespace blascope

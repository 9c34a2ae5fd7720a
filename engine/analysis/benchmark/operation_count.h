#pragma once

#include "engine/model/access/access_analysis.h"

namespace blascope {

/// The FLOPs and bytes that a program requires, independent of the kernels that the library selects.
struct OperationCount {
  /// By BLAS convention, a formula with a matrix product or a solve counts only those: gemm is 2mnk.
  double flops = 0;
  double bytes = 0;  ///< The distinct bytes read plus the distinct bytes written.
};

OperationCount countOperations(const ResolvedCase& resolved, const AccessAnalysis& analysis);

/// "f32", "TF32", "f8e4m3", "f64-emulated": the input precision of a call's products.
std::string getPrecisionName(const Call& call);

}  // namespace blascope

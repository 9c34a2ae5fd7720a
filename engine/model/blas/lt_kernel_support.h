#pragma once

#include "engine/model/blas/legality.h"

namespace blascope {

enum class LtKernelRules {
  definite,  ///< No call that breaks one of these finds a kernel.
  possible,  ///< The library has kernels for some of the calls that break one of these, depending on their sizes.
};

/// Why cuBLAS 13.1 has no kernel on a Hopper GPU for a cublasLtMatmul call whose arguments are valid.
std::optional<Rejection> findMissingLtKernel(const Call& call, LtKernelRules rules);

}  // namespace blascope

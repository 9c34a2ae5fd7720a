#pragma once

#include "engine/model/blas/legality.h"

// Argument validation for the families that `usesDescriptors`. The rules are those of cuBLAS 13.1 on Hopper GPUs.
namespace blascope {

enum class LtRules {
  heuristic,  ///< cublasLtMatmulAlgoGetHeuristic, which does not need the pointers yet.
  library,    ///< The routine itself.
  manual,     ///< Adds the documented rules that the library does not enforce.
};

std::optional<Rejection> findLtRejection(const Call& call, LtRules rules);

}  // namespace blascope

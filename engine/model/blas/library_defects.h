#pragma once

#include <optional>
#include <string_view>

#include "engine/model/blas/call.h"

namespace blascope {

/// A sentence that says how cuBLAS 13.1 on Hopper GPUs may fault or compute a wrong result for this legal call. The
/// model computes the documented result.
std::optional<std::string_view> findLibraryDefect(const Call& call);

}  // namespace blascope

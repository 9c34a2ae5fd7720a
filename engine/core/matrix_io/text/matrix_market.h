#pragma once

#include "engine/core/matrix_io/text/printed_array.h"

namespace blascope {

bool hasMatrixMarketBanner(std::string_view text);

/// Returns a dense matrix, with both triangles of a symmetric one. Throws InputError.
PrintedArray readMatrixMarket(std::string_view text);

}  // namespace blascope

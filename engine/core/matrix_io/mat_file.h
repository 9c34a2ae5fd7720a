#pragma once

#include <filesystem>

#include "engine/core/matrix_io/named_matrix.h"

namespace blascope {

/// Returns the variables of a MATLAB file of any version. The pages of a 3-D array are its batch. Throws InputError.
std::vector<ArrayEntry> findMatFileArrays(const std::filesystem::path& path);

}  // namespace blascope

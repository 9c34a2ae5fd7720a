#pragma once

#include <filesystem>

#include "engine/core/matrix_io/named_tensor.h"

namespace blascope {

/// Like findFileArrays(), but keeps every stored type and any number of axes. Every error is an InputError that gives
/// the file's path.
std::vector<TensorEntry> findFileTensors(const std::filesystem::path& path);

}  // namespace blascope

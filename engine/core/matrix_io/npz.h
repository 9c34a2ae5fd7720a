#pragma once

#include "engine/core/matrix_io/named_tensor.h"
#include "engine/core/matrix_io/zip_archive.h"

namespace blascope {

/// The arrays of a .npz archive. Throws InputError.
std::vector<TensorEntry> findNpzTensors(const ZipArchive& archive);

}  // namespace blascope

#pragma once

#include <filesystem>

#include "engine/analysis/diff/tensor_set_diff.h"

namespace blascope {

struct DiffRequest {
  std::filesystem::path actualFile, expectedFile;
  std::string tensorName;  ///< If empty, all tensors are compared.
  std::optional<FixedTolerance> tolerance;
};

/// Reads two files of any format, and compares their tensors. Throws InputError and Cancelled.
TensorSetDiff diffFiles(const DiffRequest& request, const TaskContext& task = {});

}  // namespace blascope

#pragma once

#include <filesystem>
#include <functional>
#include <map>

#include "engine/core/matrix_io/named_tensor.h"

namespace blascope {

/// A contiguous f32 tensor whose element at each flat index is `getValue(index)`.
Tensor makeFloatTensor(const Extents& shape, const std::function<double(Index)>& getValue);

/// A value in (-2, 2) that is a pseudorandom function of `index`.
double getSampleValue(Index index);

void saveSafetensors(const std::filesystem::path& path, const std::map<std::string, Tensor>& tensors);

}  // namespace blascope

#pragma once

#include "engine/core/matrix_io/byte_source.h"
#include "engine/core/matrix_io/named_tensor.h"

namespace blascope {

/// True if `prefix`, the start of a file, is a 64-bit length and a JSON object.
bool hasSafetensorsHeader(std::string_view prefix);

/// The tensors of a .safetensors file. The format keeps no order, so they are sorted by name, with the numbers in a
/// name compared by value. Throws InputError.
std::vector<TensorEntry> findSafetensors(ByteSource source);

std::string serializeSafetensors(const std::vector<TensorEntry>& entries);

}  // namespace blascope

#pragma once

#include "engine/core/matrix_io/byte_source.h"
#include "engine/core/matrix_io/named_tensor.h"

namespace blascope {

constexpr std::string_view npyMagic = "\x93NUMPY";

/// Preserves the file's element type and storage order. Throws InputError.
NamedTensor readNpyTensor(ByteSource source);
inline NamedMatrix readNpy(ByteSource source) { return convertToMatrix(readNpyTensor(std::move(source))); }

}  // namespace blascope

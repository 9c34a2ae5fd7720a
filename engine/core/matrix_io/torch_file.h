#pragma once

#include "engine/core/matrix_io/named_tensor.h"
#include "engine/core/matrix_io/zip_archive.h"

namespace blascope {

/// Calls its second argument with the bytes of the archive's record, such as "data.pkl" or "data/0".
using RecordReader = std::function<void(const std::string&, const std::function<void(ByteSource)>&)>;

/// The tensors that torch.save wrote, in their order, named by the keys and indices that lead to them: "layers.0.bias".
/// Nothing in the file is executed. Throws InputError.
std::vector<TensorEntry> findTorchTensors(const RecordReader& readRecord);

/// Empty if torch.save did not write `archive`.
std::optional<RecordReader> openTorchArchive(const ZipArchive& archive);

}  // namespace blascope

#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/core/matrix_io/named_matrix.h"
#include "engine/core/tensor/tensor.h"

namespace blascope {

struct NamedTensor {
  Tensor tensor;
  PrintedPrecision printedPrecision;
  std::string source;              ///< For a summary: "NumPy data".
  std::vector<std::string> notes;  ///< For a summary: what was interpreted or skipped.
};

/// One tensor of a file. It is read on demand, so an invalid tensor does not prevent reading the others.
struct TensorEntry {
  std::string name;
  std::function<NamedTensor()> read;  ///< Throws InputError.
};

/// Returns the number of bytes in a contiguous tensor. Throws InputError if an extent of `shape` is negative, if there
/// are too many, or if the elements do not fit in memory.
Index validateTensorShape(const Extents& shape, TensorType type);

/// Widens a type that ElementType lacks. Throws InputError if `array` has more than three axes.
NamedMatrix convertToMatrix(NamedTensor array, std::string name = "");

}  // namespace blascope

#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/core/matrix_io/named_matrix.h"

// Every error here is an InputError that gives the file's path.
namespace blascope {

/// Returns the arrays of a .npy, .npz, .pt, .safetensors, .mat, Matrix Market or text file. The format is detected
/// from the contents.
std::vector<ArrayEntry> findFileArrays(const std::filesystem::path& path);

/// `arrayName` selects an array if the file has several.
NamedMatrix readMatrixFile(const std::filesystem::path& path, const std::string& arrayName = "");

/// The layout of a headerless file of little-endian values.
struct RawLayout {
  ElementType type = ElementType::f32;
  std::vector<Index> extents;
  Order order = Order::col;
  Index offset = 0;  ///< The bytes to skip.
};

/// The rest of the file must be exactly as long as the array.
NamedMatrix readRawFile(const std::filesystem::path& path, const RawLayout& layout);

}  // namespace blascope

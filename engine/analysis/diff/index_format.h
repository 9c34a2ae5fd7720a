#pragma once

#include <string>

#include "engine/core/tensor/tensor.h"

// The last two axes of a tensor are called its rows and columns.
namespace blascope {

/// "[2, 0, 5]"
std::string formatIndex(const Extents& index);
/// "row" or "rows"; "axis-0 slice" for a leading axis; "element" for a vector.
std::string formatSliceNoun(int rank, int axis, bool isPlural);
/// "row 3", "rows 96 to 99", "columns 1, 3, 5, … 63 (one in 2)" or "rows 2, 7 and 9". `indices` is sorted.
std::string formatSlices(int rank, int axis, const std::vector<Index>& indices);
/// "0, 2, 4, 1, 3, 5", with an ellipsis after the first 12.
std::string formatSequence(const std::vector<Index>& values);
/// `text` with its first letter in uppercase.
std::string capitalizeSentence(std::string text);

}  // namespace blascope

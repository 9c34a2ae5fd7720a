#pragma once

#include <memory>

#include "engine/core/matrix_io/named_matrix.h"

namespace blascope {

/// True if `text` starts as a file from Octave's `save` does, in its default format.
bool isOctaveText(std::string_view text);

/// Returns one array for each variable. Non-numeric variables are rejected when they are read.
std::vector<ArrayEntry> findOctaveArrays(const std::shared_ptr<const std::string>& text);

}  // namespace blascope

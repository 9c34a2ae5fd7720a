#pragma once

#include <string>
#include <vector>

#include "engine/core/matrix_io/named_matrix.h"

namespace blascope {

/// Returns every array in pasted text or a text file, in order. If there are several, each has a unique name. Throws
/// InputError if there is none.
std::vector<ArrayEntry> findTextArrays(std::string text);

/// `arrayName` selects an array if there are several. Throws InputError.
NamedMatrix readMatrixText(std::string text, const std::string& arrayName = "");

}  // namespace blascope

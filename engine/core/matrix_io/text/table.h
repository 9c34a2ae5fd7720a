#pragma once

#include <span>

#include "engine/core/matrix_io/text/printed_array.h"

namespace blascope {

/// Reads CSV, pasted spreadsheet data or printf rows. `heading` is the text just above `rows`. Throws InputError.
PrintedArray readTable(std::span<const TextLine> heading, std::span<const TextLine> rows);

}  // namespace blascope

#pragma once

#include <optional>
#include <string_view>

#include "engine/core/matrix/view.h"

// The fills `letter-A` to `letter-Z`, which draw a capital letter across a matrix.
namespace blascope {

/// The letter of a fill such as "letter-F"; empty for any other text.
std::optional<char> parseLetterFill(std::string_view fill);

/// True if `element` lies on a stroke of `letter`, stretched over `shape` with a margin. `letter` is from 'A' to 'Z'.
bool isOnLetter(char letter, const Shape& shape, const ElementIndex& element);

}  // namespace blascope

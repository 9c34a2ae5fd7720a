#pragma once

#include <optional>
#include <vector>

#include "engine/core/matrix_io/text/lines.h"

// libtorch prints rows and markers as MATLAB does, but ends with a footer and omits some line breaks.
namespace blascope {

/// "[ CUDAFloatType{2,3} ]"
struct LibtorchFooter {
  std::vector<Index> extents;  ///< Outermost first.
  bool isComplex = false;
  std::size_t length = 0;  ///< The length of the footer's text.
};
/// The footer that starts `line`, if one does.
std::optional<LibtorchFooter> parseLibtorchFooter(std::string_view line);

/// True if only rows of values lie between the cursor and a footer.
bool precedesLibtorchFooter(TextCursor cursor);

/// Returns the length of the label or marker that starts `line` and lacks its line break, or 0: "C:" in "C: 0.01 *",
/// and "Columns 1 to 8" in "Columns 1 to 80.01 *".
std::size_t findMissingLineBreak(std::string_view line);

}  // namespace blascope

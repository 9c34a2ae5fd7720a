#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "engine/core/matrix/view.h"

namespace blascope {

/// A language's syntax for nested lists.
struct ListSyntax {
  std::string_view open = "[", close = "]";
  std::string_view elementSeparator = ", ";
  std::string_view listSeparator = ", ";
  int indent = -1;  ///< The spaces before the outermost list, or -1 to leave inner lists unindented.
};

/// Formats every element in row-major order, in `rank` levels of brackets.
std::string formatNestedList(const Shape& shape, int rank, const ListSyntax& syntax,
                             const std::function<std::string(const ElementIndex&)>& formatElement);

}  // namespace blascope

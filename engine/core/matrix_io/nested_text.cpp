#include "engine/core/matrix_io/nested_text.h"

#include <array>

#include "engine/core/matrix/matrix.h"

namespace blascope {

std::string formatNestedList(const Shape& shape, int rank, const ListSyntax& syntax,
                             const std::function<std::string(const ElementIndex&)>& formatElement) {
  const std::vector<Index> extents = getExtents(shape, rank);
  ElementIndex element;
  const std::array axes{&element.batchIndex, &element.row, &element.col};
  std::string text;
  const auto appendLevel = [&](const auto& self, int level) -> void {
    if (level == rank) {
      text += formatElement(element);
      return;
    }
    const bool isInnermost = level + 1 == rank;
    text += syntax.open;
    for (Index& index = *axes[rank == 3 ? level : level + 1] = 0; index < extents[level]; ++index) {
      if (index > 0) text += isInnermost ? syntax.elementSeparator : syntax.listSeparator;
      if (index > 0 && !isInnermost && syntax.indent >= 0) text.append(syntax.indent + level + 1, ' ');
      self(self, level + 1);
    }
    text += syntax.close;
  };
  appendLevel(appendLevel, 0);
  return text;
}

}  // namespace blascope

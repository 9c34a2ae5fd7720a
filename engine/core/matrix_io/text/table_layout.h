#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/core/matrix_io/text/lines.h"

namespace blascope {

/// Which rows and fields of a table hold its values.
struct TableLayout {
  char separator = ',';
  std::span<const TextLine> rows;
  std::size_t fieldCount = 0;        ///< The number of fields in every row.
  std::vector<std::size_t> columns;  ///< The columns that hold values.
  std::vector<std::string> notes;    ///< Describes what was skipped.
};

/// `heading` is the text just above `rows`. Throws InputError if an index column cannot be distinguished from values.
TableLayout detectTableLayout(std::span<const TextLine> heading, std::span<const TextLine> rows);

}  // namespace blascope

#pragma once

#include "engine/core/matrix_io/text/fields.h"
#include "engine/core/matrix_io/text/printed_array.h"

namespace blascope {

/// The output of R's print() for a vector, a matrix, a numeric data frame or an array.
struct RPrintout {
  struct Row {
    Index lineNumber = 0;
    std::string_view label;
    Fields values;
  };
  /// The columns that fit the console's width.
  struct ColumnBlock {
    TextLine header;
    std::vector<Row> rows;
  };
  struct Page {
    TextLine marker;  ///< ", , 2". Empty for a matrix.
    std::vector<ColumnBlock> blocks;
  };

  std::vector<Row> vectorRows;
  std::vector<Page> pages;
  bool isSparse = false;  ///< From the Matrix package, which prints "." for 0.
  Index elidedLine = 0;   ///< The line of the notice that max.print was reached.

  /// Consumes the printout that starts on the cursor's line, if there is one.
  static std::optional<RPrintout> tryParse(TextCursor& cursor);
  /// Throws InputError.
  PrintedArray read() const;
};

}  // namespace blascope

#pragma once

#include <optional>

#include "engine/core/matrix_io/text/lines.h"

namespace blascope {

/// True if `line` holds only separators and empty quotes, like an empty spreadsheet row.
bool isBlankLine(std::string_view line);

/// A fast test that most rows of a large table pass: only digits, signs and separators.
bool isNumericRow(std::string_view line);

/// True if `line` is a data row, even with invalid values: those must be rejected, not skipped as text.
bool isRowOfValues(std::string_view line);

/// "x = 1 2 3", "row 4: 1 2 3" or "y[4] = 1.5".
struct LabelledRow {
  std::string_view label;
  std::string_view values;
  std::string_view stem;       ///< `label` before its index: "y[" in "y[4]".
  std::optional<Index> index;  ///< The number in `label`.
  bool isAssignment = false;   ///< `label` is followed by "=".
  bool isNumeric = false;

  static std::optional<LabelledRow> parse(std::string_view line);
  bool isSuccessorOf(const LabelledRow& other) const {
    return stem == other.stem && index && other.index && *index - 1 == *other.index;
  }
};

/// Returns the name that `line` gives the array below it, or an empty string if it is a header or a horizontal rule.
std::string_view extractLabel(std::string_view line);

}  // namespace blascope

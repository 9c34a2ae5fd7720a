#pragma once

#include "engine/core/matrix_io/text/line_kinds.h"
#include "engine/core/matrix_io/text/printed_array.h"

namespace blascope {

/// A matrix printed one element per line: "C[0][1] = 2", "C[0,1] = 2" or "C(1,2) = 2".
class ElementList {
 public:
  /// Consumes the lines of one matrix, if two or more start at `cursor`.
  static std::optional<ElementList> tryParse(TextCursor& cursor);

  std::string_view getName() const { return name_; }
  /// Throws InputError.
  PrintedArray read() const;

 private:
  bool addLine(const TextLine& line);

  std::string_view name_;
  std::vector<std::pair<Index, Index>> indices_;
  std::vector<TextLine> values_;
};

}  // namespace blascope

#pragma once

#include "engine/core/matrix_io/text/printed_array.h"

namespace blascope {

/// An array in brackets: a C initialiser, a NumPy or PyTorch printout, or a MATLAB or Julia literal.
struct ArrayLiteral {
  std::string_view prefix;  ///< The preceding text on the first line: "float A[2][3] = ", "tensor(".
  TextCursor body;          ///< From the opening bracket to the closing one, or else to the end of the text.
  std::string_view suffix;  ///< The following text, to the end of the statement or line.

  /// Consumes the literal that opens on the cursor's line, if there is one.
  static std::optional<ArrayLiteral> tryParse(TextCursor& cursor);

  /// Returns the name of the variable or label before the literal.
  std::string_view getName() const;
  /// Throws InputError.
  PrintedArray read() const;
};

/// Skips the whitespace and the C, Python and MATLAB comments that start `text`.
std::string_view skipLeadingComments(std::string_view text);
/// Parses the value that starts `text`: a number, or a constructor call such as "make_cuComplex(1, 2)".
std::optional<PrintedNumber> parseLeadingElement(std::string_view text);

}  // namespace blascope

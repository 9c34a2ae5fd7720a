#pragma once

#include "engine/core/matrix_io/text/printed_array.h"

namespace blascope {

/// A matrix or cube that Armadillo saved as arma_ascii: a banner, the sizes, and the rows of every slice.
struct ArmadilloText {
  TextLine banner, sizes;
  std::vector<TextLine> rows;

  /// Consumes the array whose banner is on the cursor's line, if there is one.
  static std::optional<ArmadilloText> tryParse(TextCursor& cursor);
  /// Throws InputError.
  PrintedArray read() const;
};

}  // namespace blascope

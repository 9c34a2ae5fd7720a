#pragma once

#include "engine/core/matrix_io/text/printed_number.h"

namespace blascope {

/// The result of each text reader. The type is f64, or cf64 if any number was written as complex.
struct PrintedArray {
  Matrix matrix;
  int rank = 2;
  PrintStyle style;
  std::string source;  ///< For the summary: "comma-separated rows".
  std::vector<std::string> notes;

  /// `values` is row-major. Call this after `style` is complete.
  void setValues(const std::vector<Index>& extents, const std::vector<Complex>& values);
  NamedMatrix toNamedMatrix(const std::string& name) const;
};

}  // namespace blascope

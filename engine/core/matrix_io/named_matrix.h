#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/core/matrix/matrix.h"

namespace blascope {

/// The precision with which numbers were printed. The defaults denote exact values.
struct PrintedPrecision {
  double absolute = 0;  ///< Half a unit of the finest decimal place printed.
  int digitCount = 0;   ///< The maximum number of significant digits printed, or 0 for no limit.
};

struct NamedMatrix {
  std::string name;  ///< The array's name or label in its file, if it has one.
  int rank = 2;      ///< 0 to 3, as in getExtents().
  Matrix matrix;
  std::string summary;  ///< For a preview: what was read, and what was skipped.
  PrintedPrecision printedPrecision;
};

/// One array of a file or text. It is read on demand, so an invalid array does not prevent reading the others.
struct ArrayEntry {
  std::string name;
  std::function<NamedMatrix()> read;  ///< Throws InputError.
};

/// Reads the array called `name`, or the only one if `name` is empty. Throws InputError.
NamedMatrix selectArray(const std::vector<ArrayEntry>& arrays, const std::string& name);

/// "Read a 2×3 f32 matrix from `source`; `notes`."
std::string formatArraySummary(const NamedMatrix& array, std::string_view source,
                               const std::vector<std::string>& notes = {});

/// Returns a short, quoted prefix of `text` for an error message.
std::string quoteExcerpt(std::string_view text);

}  // namespace blascope

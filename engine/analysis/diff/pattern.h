#pragma once

#include <string>
#include <string_view>

#include "engine/core/base/index.h"

namespace blascope {

/// Each has the name of a FindingKind.
enum class PatternKind {
  order,
  transpose,
  leadingDimension,
  offset,
  permutation,
  scalar,
  bias,
  unwritten,
  region,
  type,
  overflow,
  dimension,
  unexplained,
  precision,
  weakTest
};
/// "leading-dimension"
std::string_view getName(PatternKind kind);

/// A relation between two tensors that has been verified on every element.
struct Pattern {
  PatternKind kind = PatternKind::unexplained;
  std::string description;  ///< A sentence with the pattern's numbers.
  /// The pattern accounts for `explainedCount` of the `mismatchCount` elements that differ beyond rounding.
  Index explainedCount = 0, mismatchCount = 0;
  std::string evidence;  ///< A sentence that says how much it explains, or empty.

  std::string formatMessage() const { return evidence.empty() ? description : description + " " + evidence; }
};

}  // namespace blascope

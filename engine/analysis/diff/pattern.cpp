#include "engine/analysis/diff/pattern.h"

#include <array>

namespace blascope {

std::string_view getName(PatternKind kind) {
  constexpr auto names = std::to_array<std::string_view>(
      {"order", "transpose", "leading-dimension", "offset", "permutation", "scalar", "bias", "unwritten", "region",
       "type", "overflow", "dimension", "unexplained", "precision", "weak-test"});
  return names.at(static_cast<int>(kind));
}

}  // namespace blascope

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace blascope {

/// One slide of a tour.
struct TourStep {
  std::string file;            ///< Any file that the window opens, relative to the tour's file.
  std::string title, caption;  ///< If empty, the case's title and lesson.
  std::string tab = "Results";
  bool appliesFix = false;
};

inline constexpr std::string_view tourSuffix = ".tour";

/// Parses the TOML text of a tour file. The result has at least one step. Throws InputError with the line and the
/// cause.
std::vector<TourStep> parseTour(std::string_view text);

}  // namespace blascope

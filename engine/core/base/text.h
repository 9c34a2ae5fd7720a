#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/core/base/index.h"

namespace blascope {

std::string_view getVersion();

/// "20,000"
std::string formatInteger(Index count);
/// "1 element", "2,048 elements"
std::string formatCount(Index count, std::string_view noun);
/// "400 bytes", "1.5 GiB"
std::string formatByteSize(double bytes);
/// "2.5e-4": two digits, for errors and tolerances.
std::string formatApproximate(double value);

std::string joinStrings(const std::vector<std::string>& parts, std::string_view separator);
/// "A, B and C"
std::string formatList(const std::vector<std::string>& parts, std::string_view conjunction = "and");
std::string_view trimWhitespace(std::string_view text);
std::string toLowercase(std::string_view text);
/// Replaces control characters, other than those in `allowed`, with spaces: untrusted text must not control a terminal.
std::string replaceControlCharacters(std::string_view text, std::string_view allowed = "\n\t");

/// The candidate with the smallest edit distance from `word`; empty if there are none.
std::string findClosestMatch(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace blascope

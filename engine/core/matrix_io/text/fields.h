#pragma once

#include <string_view>
#include <vector>

namespace blascope {

using Fields = std::vector<std::string_view>;

/// Denotes any run of spaces, tabs and bars.
constexpr char whitespaceSeparator = ' ';

/// Returns the field separator of `row`: ';', a tab, ',' or else whitespaceSeparator.
char detectSeparator(std::string_view row);

/// Replaces `fields` with those of `line`, without surrounding whitespace and quotes, and without trailing empty
/// fields.
void splitFields(std::string_view line, char separator, Fields& fields);
Fields parseFields(std::string_view line, char separator);

/// True if `field` denotes a missing value: "NA", "null", "#DIV/0!".
bool isMissingValueMarker(std::string_view field);

}  // namespace blascope

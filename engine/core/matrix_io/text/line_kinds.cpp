#include "engine/core/matrix_io/text/line_kinds.h"

#include <algorithm>
#include <array>

#include "engine/core/base/text.h"
#include "engine/core/matrix_io/text/fields.h"
#include "engine/core/matrix_io/text/printed_number.h"

namespace blascope {
namespace {

bool isValueField(std::string_view field) {
  if (parseEntireNumber(field) || startsWithEllipsis(field)) return true;
  return std::ranges::any_of(field, isDigit) && stripLeading(stripLeading(field, "+-"), "0123456789.,").empty();
}

/// "5%", "(3)", "1.5kg", "NA"
bool isMalformedValue(std::string_view field) {
  const std::string_view unprefixed = stripLeading(field, "+-($.<>~'");
  const bool isSize = unprefixed.size() > 2 && stripLeading(unprefixed, "0123456789x").empty() && unprefixed[0] != '0';
  return isMissingValueMarker(field) ||
         (!unprefixed.empty() && isDigit(unprefixed[0]) && !unprefixed.contains(' ') && !isSize);
}

bool isCommentLine(std::string_view text) {
  if (text.starts_with('#')) return !isMissingValueMarker(text.substr(0, text.find_first_of(" \t,;")));
  return text.starts_with('%') || text.starts_with("//") || text.starts_with("```");
}

}  // namespace

bool isBlankLine(std::string_view line) { return stripLeading(line, " \t,;\"\f").empty(); }

bool isNumericRow(std::string_view line) {
  static constexpr auto isNumericCharacter = [] {
    std::array<bool, 256> table{};
    for (const unsigned char character : std::string_view("0123456789+-.eE \t,;")) table[character] = true;
    return table;
  }();
  return !line.empty() && isDigit(line.back()) && !isLetter(stripLeading(line, " \t,;")[0]) &&
         std::ranges::all_of(line, [](unsigned char character) { return isNumericCharacter[character]; });
}

bool isRowOfValues(std::string_view line) {
  const std::string_view text = stripCharacters(line, " \t,;|\"");
  if (text.contains(' ') && stripLeading(text, ": ").empty()) return true;  // Armadillo's elided rows.
  if (text.empty() || isOneOf(text.back(), ":=") || isCommentLine(text)) return false;
  if (parseLeadingNumber(text) || (isDigit(text[0]) && text.ends_with("×"))) return true;  // "10³ ×" is not a title.
  const char separator = detectSeparator(line);
  Fields fields = parseFields(line, separator);
  std::erase(fields, "");
  if (fields.empty()) return false;
  if (std::ranges::all_of(fields, [](auto field) { return isMalformedValue(field) || isValueField(field); }))
    return true;
  if (separator == whitespaceSeparator)
    return fields.size() > 2 && std::all_of(fields.begin() + 1, fields.end(), isValueField);
  return !fields[0].contains('(') && std::ranges::any_of(fields, isValueField);
}

std::optional<LabelledRow> LabelledRow::parse(std::string_view line) {
  constexpr std::size_t maxLabelLength = 80;
  const std::string_view prefix = line.substr(0, maxLabelLength);
  const std::size_t delimiterPosition = std::min(prefix.find(':'), prefix.find('='));
  if (delimiterPosition == std::string_view::npos || isCommentLine(trimWhitespace(prefix))) return std::nullopt;
  LabelledRow row{.label = trimWhitespace(line.substr(0, delimiterPosition)),
                  .values = line.substr(delimiterPosition + 1)};
  if (row.values.empty() || (line[delimiterPosition] == ':' && !isOneOf(row.values[0], " \t")))
    return std::nullopt;  // A time, such as 12:30.
  row.values = trimWhitespace(row.values);
  row.isAssignment = line[delimiterPosition] == '=';
  const Fields fields = parseFields(row.values, detectSeparator(row.values));
  row.isNumeric = !fields.empty() && std::ranges::all_of(fields, isValueField);
  row.stem = row.label.substr(0, row.label.find_first_of("0123456789"));
  row.index = parseUnsignedInteger(stripTrailing(row.label.substr(row.stem.size()), " ])"));
  return row;
}

std::string_view extractLabel(std::string_view line) {
  std::string_view text = stripCharacters(line, " \t,;\"");
  if (text.starts_with("```") || text.starts_with("sep=") || text.starts_with('|')) return "";
  if (text.starts_with("julia>")) text.remove_prefix(6);
  if (text.contains("\" \"")) return "";  // The header of R's write.table.
  if (text.starts_with("# ") && text.contains(": ")) return "";
  if (!text.empty() && !isOneOf(text.back(), ":=") &&
      detectSeparator(stripCharacters(line, " \t,;")) != whitespaceSeparator)
    return "";
  return stripCharacters(text, " \t:=#%/*->");
}

}  // namespace blascope

#include "engine/core/matrix_io/text/fields.h"

#include <algorithm>
#include <array>

#include "engine/core/base/text.h"
#include "engine/core/matrix_io/text/printed_number.h"

namespace blascope {
namespace {

/// Returns the end of the quotes or parentheses that open at `position`. Separators inside them are ignored.
std::size_t findGroupEnd(std::string_view line, std::size_t position) {
  if (position >= line.size()) return position;
  if (line[position] == '(') {
    const auto number = parseLeadingNumber(line.substr(position));
    return position + (number ? number->length : 0);
  }
  while (position < line.size() && line[position] == '"') {  // A doubled quote closes one group and opens the next.
    const std::size_t closePosition = line.find('"', position + 1);
    if (closePosition == std::string_view::npos) break;
    position = closePosition + 1;
  }
  return position;
}

std::string_view removeQuotes(std::string_view field) {
  field = stripCharacters(field, " \t");
  const bool isQuoted = field.size() >= 2 && isOneOf(field[0], "\"'") && field.back() == field[0];
  return isQuoted ? stripCharacters(field.substr(1, field.size() - 2), " \t") : field;
}

void splitAtWhitespace(std::string_view line, Fields& fields) {
  const bool mayBeComplex = line.contains('i') || line.contains('j');
  line = stripTrailing(line, " \t|,;");
  while (!(line = stripLeading(line, " \t|")).empty()) {
    std::size_t end = findGroupEnd(line, 0);
    if (mayBeComplex)
      if (const auto number = parseLeadingNumber(line)) end = number->length;
    while (end < line.size() && !isOneOf(line[end], " \t|")) ++end;
    fields.push_back(removeQuotes(line.substr(0, end)));
    line.remove_prefix(end);
  }
}

}  // namespace

char detectSeparator(std::string_view row) {
  const std::string_view trimmedRow = stripTrailing(stripLeading(row, " \t"), " \t,;");
  bool hasTab = false;
  bool hasComma = false;
  for (std::size_t position = findGroupEnd(trimmedRow, 0); position < trimmedRow.size();
       position = findGroupEnd(trimmedRow, position + 1)) {
    if (trimmedRow[position] == ';') return ';';
    hasTab |= trimmedRow[position] == '\t';
    hasComma |= trimmedRow[position] == ',';
  }
  if (hasTab && !trimmedRow.contains(",\t")) return '\t';
  if (!hasComma) return whitespaceSeparator;
  return row.ends_with(';') && !trimmedRow.contains('.') && !trimmedRow.contains(' ')
             ? ';'
             : ',';  // So "1,5;" is a single value.
}

void splitFields(std::string_view line, char separator, Fields& fields) {
  fields.clear();
  if (separator == whitespaceSeparator) return splitAtWhitespace(line, fields);
  line = stripTrailing(line, separator == ',' ? " \t;" : " \t");
  for (std::size_t start = 0; start < line.size();) {
    while (start < line.size() && line[start] == ' ') ++start;
    const std::size_t end = std::min(line.find(separator, findGroupEnd(line, start)), line.size());
    fields.push_back(removeQuotes(line.substr(start, end - start)));
    start = end + 1;
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
}

Fields parseFields(std::string_view line, char separator) {
  Fields fields;
  splitFields(line, separator, fields);
  return fields;
}

bool isMissingValueMarker(std::string_view field) {
  constexpr std::array markers{"na", "n/a", "#n/a", "<na>", "null", "none", "missing", "true", "false"};
  if (field.size() > 12) return false;
  return std::ranges::contains(markers, toLowercase(field)) ||
         (field.size() > 2 && field[0] == '#' && isLetter(field[1]) && isOneOf(field.back(), "!?"));
}

}  // namespace blascope

#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/core/matrix_io/text/literal.h"

namespace blascope {
namespace {

constexpr bool isIdentifierCharacter(char character) {
  return isLetter(character) || isDigit(character) || character == '_';
}

std::string_view getTrailingIdentifier(std::string_view text) {
  std::size_t start = text.size();
  while (start > 0 && isIdentifierCharacter(text[start - 1])) --start;
  return text.substr(start);
}

/// The length of the comment that starts `text`, or 0.
std::size_t measureComment(std::string_view text) {
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  if (text.starts_with("//") || text.starts_with('#') || text.starts_with('%'))
    return std::min(text.find('\n'), text.size());
  return 0;
}

bool opensArray(std::string_view prefix, std::string_view text) {
  const std::string_view identifier =
      getTrailingIdentifier(prefix.substr(prefix.size() - std::min<std::size_t>(prefix.size(), 20)));
  const bool isJuliaType =
      identifier.starts_with("Float") || identifier.starts_with("Int") || identifier.starts_with("Complex");
  if (text[0] == '[' && (prefix.ends_with(']') || (!identifier.empty() && !isJuliaType))) return false;  // A subscript.
  constexpr std::size_t maxFirstValueOffset = 4000;
  text = text.substr(0, maxFirstValueOffset);
  while (!(text = skipLeadingComments(text)).empty() && isOneOf(text[0], "[{")) text.remove_prefix(1);
  const auto first = parseLeadingElement(text);
  if (!first) {  // After "=" it is still an array, which is rejected later for its contents.
    const std::string_view trimmedPrefix = stripTrailing(prefix, " \t");
    return text.empty() || startsWithEllipsis(text) || trimmedPrefix.ends_with('=') ||
           trimmedPrefix.ends_with("array(") || trimmedPrefix.ends_with("tensor(") ||
           (trimmedPrefix.empty() && !isLetter(text[0]) && !text.substr(0, 6).contains('-'));
  }
  text = stripLeading(text.substr(first->length), " ");
  if (text.starts_with('x') || text.starts_with("×")) return false;  // A size in a label: "A [2 x 3]".
  const std::string_view next = stripLeading(text.substr(std::min<std::size_t>(text.size(), 1)), " \t");
  return !text.starts_with(']') || next.empty() || isOneOf(next[0], "\n,;)]");  // Not "[0] = 5".
}

/// Returns the length of `text` up to and including the bracket that matches its first bracket.
std::size_t measureBrackets(std::string_view text) {
  Index depth = 0;
  for (std::size_t position = 0; position < text.size();
       position += std::max<std::size_t>(measureComment(text.substr(position)), 1)) {
    if (isOneOf(text[position], "[{")) ++depth;
    if (isOneOf(text[position], "]}") && --depth == 0) return position + 1;
  }
  return text.size();
}

/// The literal's length, including subsequent lines if each is a bracketed row and there are no outer brackets.
std::size_t measureLiteral(std::string_view text) {
  std::size_t length = measureBrackets(text);
  if (text.substr(1, length - 1).find_first_of("[{") != std::string_view::npos) return length;
  for (;;) {
    const std::string_view rest = stripLeading(text.substr(length), " \t,");
    if (!rest.starts_with('\n')) return length;
    const std::string_view next = stripLeading(rest.substr(1), " \t");
    if (!next.starts_with(text[0]) || !parseLeadingElement(stripLeading(next.substr(1), " \t"))) return length;
    length = text.size() - next.size() + measureBrackets(next);
  }
}

}  // namespace

std::string_view skipLeadingComments(std::string_view text) {
  for (;;) {
    text = stripLeading(text, " \t\n");
    const std::size_t length = measureComment(text);
    if (length == 0) return text;
    text.remove_prefix(length);
  }
}

std::optional<PrintedNumber> parseLeadingElement(std::string_view text) {
  if (auto number = parseLeadingNumber(text)) return number;
  const std::size_t parenPosition = text.substr(0, 30).find('(');
  if (parenPosition == std::string_view::npos) return std::nullopt;
  const std::string functionName = toLowercase(text.substr(0, parenPosition));
  if (!std::ranges::all_of(functionName,
                           [](char character) { return isIdentifierCharacter(character) || character == '.'; }) ||
      !(functionName.contains("complex") || functionName.contains("float") || functionName.contains("half") ||
        functionName.starts_with("np.int")))
    return std::nullopt;
  auto number = parseLeadingNumber(text.substr(parenPosition));  // Two arguments parse as a complex number.
  if (!number) {
    number = parseLeadingNumber(text.substr(parenPosition + 1));
    if (!number || !text.substr(parenPosition + 1 + number->length).starts_with(')')) return std::nullopt;
    number->length += 2;
  }
  number->length += parenPosition;
  return number;
}

std::optional<ArrayLiteral> ArrayLiteral::tryParse(TextCursor& cursor) {
  constexpr std::size_t maxPrefixLength = 300;
  const std::string_view head = cursor.remaining.substr(0, maxPrefixLength);
  for (std::size_t position = 0; position < head.size() && head[position] != '\n'; ++position) {
    if (isOneOf(head[position], "/#%") && measureComment(head.substr(position)) > 0) break;
    if (!isOneOf(head[position], "[{") || !opensArray(head.substr(0, position), cursor.remaining.substr(position)))
      continue;
    ArrayLiteral literal{.prefix = head.substr(0, position)};
    cursor.advance(position);
    literal.body = {cursor.remaining.substr(0, measureLiteral(cursor.remaining)), cursor.line};
    cursor.advance(literal.body.remaining.size());
    literal.suffix = cursor.remaining.substr(0, cursor.remaining.find_first_of(";\n[{"));
    cursor.advance(literal.suffix.size());
    return literal;
  }
  return std::nullopt;
}

std::string_view ArrayLiteral::getName() const {
  if (const std::size_t equalsPosition = prefix.rfind('='); equalsPosition != std::string_view::npos) {
    std::string_view target = stripTrailing(prefix.substr(0, equalsPosition), " \t");
    while (target.ends_with(']') && target.contains('[')) target = trimWhitespace(target.substr(0, target.rfind('[')));
    return getTrailingIdentifier(target);
  }
  if (prefix.contains(':')) return stripCharacters(prefix.substr(0, prefix.find(':')), " \t;");
  return prefix.contains('(') || !prefix.ends_with(' ') ? "" : stripCharacters(prefix, " \t;");
}

}  // namespace blascope

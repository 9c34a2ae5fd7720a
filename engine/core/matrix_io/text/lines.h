#pragma once

#include <string>
#include <string_view>

#include "engine/core/base/index.h"

namespace blascope {

/// Converts `bytes` to UTF-8 with no byte-order mark and "\n" line endings. Throws InputError.
std::string decodeText(std::string bytes);
/// Decodes `bytes`, and replaces Unicode minus signs and no-break spaces with ASCII. Throws InputError.
std::string normalizeText(std::string bytes);

struct TextLine {
  std::string_view text;
  Index number = 0;  ///< 1-based.
};

/// The part of a text that has not been read yet.
struct TextCursor {
  std::string_view remaining;
  Index line = 1;

  TextLine peekLine() const { return {remaining.substr(0, remaining.find('\n')), line}; }
  TextLine takeLine() {
    const TextLine currentLine = peekLine();
    remaining.remove_prefix(std::min(currentLine.text.size() + 1, remaining.size()));
    ++line;
    return currentLine;
  }
  void advance(std::size_t count);
};

constexpr bool isDigit(char character) { return character >= '0' && character <= '9'; }
constexpr bool isLetter(char character) { return (character | 0x20) >= 'a' && (character | 0x20) <= 'z'; }
constexpr bool isOneOf(char character, std::string_view characters) {
  for (const char candidate : characters)
    if (candidate == character) return true;
  return false;
}
constexpr std::string_view stripLeading(std::string_view text, std::string_view characters) {
  while (!text.empty() && isOneOf(text.front(), characters)) text.remove_prefix(1);
  return text;
}
constexpr std::string_view stripTrailing(std::string_view text, std::string_view characters) {
  while (!text.empty() && isOneOf(text.back(), characters)) text.remove_suffix(1);
  return text;
}
constexpr std::string_view stripCharacters(std::string_view text, std::string_view characters) {
  return stripTrailing(stripLeading(text, characters), characters);
}

}  // namespace blascope

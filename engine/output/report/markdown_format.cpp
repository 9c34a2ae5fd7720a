#include "engine/output/report/markdown_format.h"

#include <cctype>

#include "engine/core/base/text.h"

namespace blascope {

std::string escapeMarkdown(std::string_view text) {
  std::string escaped;
  text = trimWhitespace(text);
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const bool startsList = (c == '-' || c == '+' || c == '=') && i == 0;
    const bool startsLink = (c == ':' || c == '.') && i + 1 < text.size() && text[i + 1] != ' ' &&
                            std::isdigit(static_cast<unsigned char>(text[i + 1])) == 0;
    if (startsList || startsLink || std::string_view("\\`*_[]<>&#|~!$@").contains(c)) escaped += '\\';
    escaped += c >= 0 && c < ' ' ? ' ' : c;
  }
  return escaped;
}

}  // namespace blascope

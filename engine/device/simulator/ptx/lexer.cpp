#include "engine/device/simulator/ptx/lexer.h"

#include <algorithm>
#include <cctype>

namespace blascope::simulator::ptx {

bool isWordCharacter(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_' || character == '$' ||
         character == '%' || character == '.';
}

void Lexer::skipWhitespace() {
  while (position_ < text_.size()) {
    const std::string_view rest = text_.substr(position_);
    std::size_t length = 1;
    if (rest.starts_with("//"))
      length = std::min(rest.find('\n'), rest.size());
    else if (rest.starts_with("/*"))
      length = std::min(rest.find("*/", 2), rest.size() - 2) + 2;
    else if (std::isspace(static_cast<unsigned char>(rest[0])) == 0)
      return;
    line_ += static_cast<int>(std::ranges::count(rest.substr(0, length), '\n'));
    position_ += length;
  }
}

std::size_t Lexer::findTokenEnd() const {
  if (position_ == text_.size()) return position_;
  const char first = text_[position_];
  std::size_t end = position_ + 1;
  if (first == '"') return std::min(text_.find('"', end), text_.size() - 1) + 1;
  if (!isWordCharacter(first)) return end;
  for (; end < text_.size(); ++end) {
    const std::string_view prefix = text_.substr(position_, end - position_);
    const bool isExponentSign = (text_[end] == '-' || text_[end] == '+') && first >= '0' && first <= '9' &&
                                (prefix.back() == 'e' || prefix.back() == 'E') && prefix.contains('.');
    if (text_.substr(end, 2) == "::")
      ++end;
    else if (!isWordCharacter(text_[end]) && !isExponentSign)
      break;
  }
  return end;
}

std::string_view Lexer::takeToken() {
  skipWhitespace();
  const std::size_t start = std::exchange(position_, findTokenEnd());
  return std::exchange(token_, text_.substr(start, position_ - start));
}

bool Lexer::acceptToken(std::string_view expected) {
  if (token_ != expected) return false;
  takeToken();
  return true;
}

void Lexer::expectToken(std::string_view expected) {
  if (!acceptToken(expected)) throwExpected(fmt::format("'{}'", expected));
}

void Lexer::skipLine() {
  position_ = std::min(text_.find('\n', position_), text_.size());
  takeToken();
}

void Lexer::throwExpected(std::string_view expected) const {
  throw InputError("PTX line {}: expected {}, found '{}'", line_, expected, token_.substr(0, 40));
}

}  // namespace blascope::simulator::ptx

#pragma once

#include <string_view>

#include "engine/core/base/error.h"

namespace blascope::simulator::ptx {

/// Splits PTX into words, strings and single punctuation characters. A word includes its dots, so that
/// "ld.shared::cta.f32", "%tid.x" and "1.5e-3" are one token each.
class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) { takeToken(); }

  /// Empty at the end of the text.
  std::string_view peekToken() const { return token_; }
  std::string_view takeToken();
  bool acceptToken(std::string_view expected);
  void expectToken(std::string_view expected);
  /// Discards the current token and the rest of its line.
  void skipLine();
  int getLine() const { return line_; }

  [[noreturn]] void throwExpected(std::string_view expected) const;

 private:
  void skipWhitespace();
  std::size_t findTokenEnd() const;

  std::string_view text_, token_;
  std::size_t position_ = 0;
  int line_ = 1;
};

bool isWordCharacter(char character);

}  // namespace blascope::simulator::ptx

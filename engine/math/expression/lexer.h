#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/base/error.h"

namespace blascope {

/// A character range in source text.
struct Span {
  std::size_t begin = 0, end = 0;

  std::string_view getText(std::string_view source) const { return source.substr(begin, end - begin); }
};

/// `code` with each span replaced. Spans must not overlap; insertions at one offset keep their order.
std::string replaceSpans(std::string_view code, std::vector<std::pair<Span, std::string>> edits);

inline bool isAnyOf(std::string_view text, std::initializer_list<std::string_view> list) {
  return std::ranges::contains(list, text);
}

struct Token {
  enum class Kind { name, number, character, string, symbol, end };
  Kind kind = Kind::end;
  std::string_view text;
  Span span;
  int line = 1;
};

/// A cursor over the tokens of C source or of a formula. The source must outlive it.
class TokenStream {
 public:
  /// `subject` starts every error message: "code", "mean", "operand A: ld".
  TokenStream(std::string_view source, std::string subject);

  const Token& peekToken(std::size_t lookahead = 0) const;
  const Token& consumeToken();
  bool isAtEnd() const { return peekToken().kind == Token::Kind::end; }
  bool isNext(std::string_view text) const { return peekToken().text == text; }
  bool acceptToken(std::string_view text);
  void expectToken(std::string_view text);
  std::string expectName();
  /// From `begin` to the end of the last consumed token.
  Span getSpanFrom(std::size_t begin) const;

  /// Makes an error for `cause`, located at the next token.
  InputError makeError(std::string_view cause) const;
  InputError makeUnexpectedTokenError(std::string_view expected) const;

  /// Counts one level of nesting or chaining during its lifetime, and throws before the stack would overflow.
  class DepthGuard {
   public:
    explicit DepthGuard(TokenStream& tokens) : tokens_(tokens), initialDepth_(tokens.depth_) { incrementDepth(); }
    DepthGuard(const DepthGuard&) = delete;
    DepthGuard& operator=(const DepthGuard&) = delete;
    ~DepthGuard() { tokens_.depth_ = initialDepth_; }
    void incrementDepth();

   private:
    TokenStream& tokens_;
    int initialDepth_;
  };

 private:
  std::vector<Token> tokens_;
  std::string subject_;
  std::size_t nextIndex_ = 0;
  int depth_ = 0;
};

}  // namespace blascope

#include "engine/math/expression/lexer.h"

#include <algorithm>
#include <array>

namespace blascope {
namespace {

constexpr int maxNestingDepth = 200;

constexpr std::array<std::string_view, 22> multiCharacterSymbols{
    "<<<", ">>>", "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&",
    "||",  "++",  "--",  "+=",  "-=", "*=", "/=", "::", "->", ".*", "./"};

constexpr bool isDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool isLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

/// The length of the whitespace or comment at the start of `remaining`.
std::size_t measureWhitespace(std::string_view remaining) {
  if (remaining.starts_with("//")) return std::min(remaining.find('\n'), remaining.size());
  if (remaining.starts_with("/*")) return std::min(remaining.find("*/", 2), remaining.size() - 2) + 2;
  if (remaining.starts_with("\\\n") || remaining.starts_with("\u00a0")) return 2;
  return remaining[0] == ' ' || (remaining[0] >= '\t' && remaining[0] <= '\r') ? 1 : 0;
}

std::pair<Token::Kind, std::size_t> scanToken(std::string_view remaining) {
  const auto scanWhile = [&](auto predicate) {
    std::size_t length = 1;
    while (length < remaining.size() && predicate(length)) ++length;
    return length;
  };
  if (isLetter(remaining[0]))
    return {Token::Kind::name,
            scanWhile([&](std::size_t i) { return isLetter(remaining[i]) || isDigit(remaining[i]); })};
  if (isDigit(remaining[0]) || (remaining[0] == '.' && remaining.size() > 1 && isDigit(remaining[1])))
    return {Token::Kind::number, scanWhile([&](std::size_t i) {
              const bool isExponent =
                  (remaining[i - 1] == 'e' || remaining[i - 1] == 'E') && !remaining.starts_with("0x");
              return isLetter(remaining[i]) || isDigit(remaining[i]) || remaining[i] == '.' ||
                     (remaining[i] == '\'' && i + 1 < remaining.size() && isDigit(remaining[i + 1])) ||
                     (isExponent && (remaining[i] == '+' || remaining[i] == '-'));
            })};
  if (remaining[0] == '"' || remaining[0] == '\'') {
    std::size_t end = 1;
    while (end < remaining.size() && remaining[end] != remaining[0] && remaining[end] != '\n')
      end += remaining[end] == '\\' ? 2 : 1;
    if (end < remaining.size() && remaining[end] == remaining[0])
      return {remaining[0] == '"' ? Token::Kind::string : Token::Kind::character, end + 1};
  }
  for (const std::string_view symbol : multiCharacterSymbols)
    if (remaining.starts_with(symbol)) return {Token::Kind::symbol, symbol.size()};
  return {Token::Kind::symbol, scanWhile([&](std::size_t i) { return (remaining[i] & 0xc0) == 0x80; })};
}

}  // namespace

TokenStream::TokenStream(std::string_view source, std::string subject) : subject_(std::move(subject)) {
  int line = 1;
  for (std::size_t position = 0; position < source.size();) {
    const std::string_view remaining = source.substr(position);
    if (const std::size_t whitespaceLength = measureWhitespace(remaining); whitespaceLength > 0) {
      line += static_cast<int>(std::count(remaining.begin(), remaining.begin() + whitespaceLength, '\n'));
      position += whitespaceLength;
      continue;
    }
    const auto [kind, length] = scanToken(remaining);
    tokens_.push_back({kind, remaining.substr(0, length), {position, position + length}, line});
    position += length;
  }
  tokens_.push_back({Token::Kind::end, "", {source.size(), source.size()}, tokens_.empty() ? 1 : tokens_.back().line});
}

const Token& TokenStream::peekToken(std::size_t lookahead) const {
  return tokens_[std::min(nextIndex_ + lookahead, tokens_.size() - 1)];
}

const Token& TokenStream::consumeToken() {
  const Token& token = peekToken();
  if (!isAtEnd()) ++nextIndex_;
  return token;
}

bool TokenStream::acceptToken(std::string_view text) {
  if (!isNext(text)) return false;
  consumeToken();
  return true;
}

void TokenStream::expectToken(std::string_view text) {
  if (!acceptToken(text)) throw makeUnexpectedTokenError(fmt::format("'{}'", text));
}

std::string TokenStream::expectName() {
  if (peekToken().kind != Token::Kind::name) throw makeUnexpectedTokenError("a name");
  return std::string(consumeToken().text);
}

Span TokenStream::getSpanFrom(std::size_t begin) const {
  return {begin, nextIndex_ == 0 ? begin : std::max(begin, tokens_[nextIndex_ - 1].span.end)};
}

InputError TokenStream::makeError(std::string_view cause) const {
  InputError result = tokens_.back().line == 1 ? InputError("{}: {}", subject_, cause)
                                               : InputError("{}, line {}: {}", subject_, peekToken().line, cause);
  result.line = peekToken().line;
  return result;
}

InputError TokenStream::makeUnexpectedTokenError(std::string_view expected) const {
  return makeError(isAtEnd() ? fmt::format("expected {} at the end", expected)
                             : fmt::format("expected {}, not '{}'", expected, peekToken().text.substr(0, 40)));
}

void TokenStream::DepthGuard::incrementDepth() {
  if (++tokens_.depth_ > maxNestingDepth)
    throw tokens_.makeError(fmt::format("more than {} levels of brackets and operators", maxNestingDepth));
}

std::string replaceSpans(std::string_view code, std::vector<std::pair<Span, std::string>> edits) {
  std::ranges::stable_sort(edits, {}, [](const auto& edit) { return std::pair(edit.first.begin, edit.first.end); });
  std::string result;
  std::size_t copiedLength = 0;
  for (const auto& [span, text] : edits) {
    if (span.begin > copiedLength) result += Span{copiedLength, span.begin}.getText(code);
    result += text;
    copiedLength = std::max(copiedLength, span.end);
  }
  return result.append(code.substr(copiedLength));
}

}  // namespace blascope

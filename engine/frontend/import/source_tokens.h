#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/math/expression/c_syntax.h"

// Token spans, and parsers for C++ expressions and declarations.
namespace blascope::frontend {

struct SourceToken {
  std::string text;
  Token::Kind kind = Token::Kind::symbol;
  int line = 0;
  Span span;  ///< In the cleaned source. Tokens of a macro expansion have the span of the macro's name.

  bool isName() const { return kind == Token::Kind::name; }
};
using TokenSpan = std::span<const SourceToken>;

/// The text of the token at `index`, or an empty string past the end.
std::string_view getTokenText(TokenSpan tokens, std::size_t index);
std::string formatTokens(TokenSpan tokens);
/// The index of the bracket that closes the one at `openIndex`, or tokens.size(). Also handles <.
std::size_t findClosingBracket(TokenSpan tokens, std::size_t openIndex);
/// The index of the first of `candidates` outside all brackets, or tokens.size().
std::size_t findAtTopLevel(TokenSpan tokens, std::initializer_list<std::string_view> candidates);
std::vector<TokenSpan> splitTokens(TokenSpan tokens, std::string_view separator);

struct Type {
  enum class Container { none, hostVector, deviceVector };
  std::string name;  ///< The value or element type, spelled for findCTypeByName() where possible.
  int pointerDepth = 0;
  Container container = Container::none;
  bool isReference = false;
  std::string templateName;  ///< A template's name, without its arguments.
  TokenSpan arguments;       ///< The tokens between < and >.
};

struct Declarator {
  Type type;
  std::string name;
  std::vector<TokenSpan> extents;
  bool isPointerToArray = false;  ///< As in `float (*a)[n]`. The first extent is empty.
  TokenSpan initializer;          ///< What follows =, or a list with its braces.
  std::vector<TokenSpan> constructorArguments;
};

/// Empty if `tokens` is not a declaration.
std::vector<Declarator> parseDeclarators(TokenSpan tokens);

/// `a.x` is read as `a->x`, and `new T[n]` as a malloc.
/// Throws InputError.
Expr parseTokenExpression(TokenSpan tokens);

}  // namespace blascope::frontend

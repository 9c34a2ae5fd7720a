#pragma once

#include <string>
#include <vector>

#include "engine/math/expression/lexer.h"

// The subset of C that a case's `code` and integer expressions are written in.
namespace blascope {

struct Expr {
  enum class Kind {
    number,
    character,
    name,
    unary,
    binary,
    conditional,
    cast,
    sizeOf,
    call,
    subscript,
    list,    ///< `{a, b}`
    field,   ///< `args[0]->text`
    method,  ///< `args[0]->text(args[1], …)`
    // The parser makes none of the following.
    verbatim,   ///< An integer expression that keeps its source text.
    counter,    ///< A loop counter, which is distinct from a `name` with the same text.
    element,    ///< Some element of `buffer`.
    reduction,  ///< The sum of `args[0]` over a loop.
    unknown,
  };
  Kind kind = Kind::number;
  std::string text;  ///< The literal, name, operator or type, such as "float*".
  std::vector<Expr> args;
  Span span;
  int buffer = -1;

  bool operator==(const Expr& other) const { return kind == other.kind && text == other.text && args == other.args; }
};

struct Statement {
  enum class Kind { call, launch, assignment, loop };
  Kind kind = Kind::call;
  std::string name;  ///< The function, the assigned variable or the loop counter.
  std::string type;  ///< The variable's type, where the statement declares it.
  /// A call's arguments; an assignment's value; a loop's first value, condition and next value.
  std::vector<Expr> args;
  std::vector<Expr> launchConfig;  ///< The expressions between <<< and >>>.
  std::vector<Statement> body;
  Span span;      ///< The entire statement, with any wrapping macro and its semicolon.
  Span callSpan;  ///< From the function's name to its closing bracket.
  int line = 1;
};

Expr parseExpression(TokenStream& tokens);
Expr parseExpression(std::string_view text, const std::string& subject);
std::vector<Statement> parseCode(std::string_view code);

/// The precedence of a binary operator, from 1. Returns 0 for any other `symbol`.
int getPrecedence(std::string_view symbol);

/// True if a type name starts `lookahead` tokens ahead.
bool isAtType(const TokenStream& tokens, std::size_t lookahead = 0);
/// Drops qualifiers and namespaces: "const unsigned int *" gives "unsigned int*".
std::string parseType(TokenStream& tokens);

/// The names an expression reads, in order, with repeats.
std::vector<std::string> collectNames(const Expr& expr);

}  // namespace blascope

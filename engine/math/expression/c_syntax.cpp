#include "engine/math/expression/c_syntax.h"

#include <algorithm>
#include <array>

#include "engine/math/expression/c_value.h"

namespace blascope {
namespace {

using ExprKind = Expr::Kind;

bool isTypeQualifier(std::string_view word) {
  return isAnyOf(word, {"const", "constexpr", "static", "volatile", "__restrict__", "std", "::"});
}

Expr makeExpr(const TokenStream& tokens, std::size_t begin, ExprKind kind, std::string text,
              std::vector<Expr> args = {}) {
  return {kind, std::move(text), std::move(args), tokens.getSpanFrom(begin)};
}

std::vector<Expr> parseList(TokenStream& tokens, std::string_view closingToken) {
  std::vector<Expr> list;
  while (!tokens.acceptToken(closingToken)) {
    if (!list.empty() && !tokens.acceptToken(","))
      throw tokens.makeUnexpectedTokenError(fmt::format("',' or '{}'", closingToken));
    list.push_back(parseExpression(tokens));
  }
  return list;
}

/// A variable, or one axis of a dim3: "block.x".
std::string parseVariable(TokenStream& tokens) {
  std::string name = tokens.expectName();
  if (tokens.acceptToken(".")) name.append(".").append(tokens.expectName());
  return name;
}

Expr parseNameExpression(TokenStream& tokens) {
  const std::size_t begin = tokens.peekToken().span.begin;
  std::string name = parseVariable(tokens);
  while (tokens.acceptToken("::")) name = tokens.expectName();
  if (name == "sizeof" && tokens.isNext("(") && isAtType(tokens, 1)) {
    tokens.consumeToken();
    std::string type = parseType(tokens);
    tokens.expectToken(")");
    return makeExpr(tokens, begin, ExprKind::sizeOf, std::move(type));
  }
  if (name.ends_with("_cast") && tokens.acceptToken("<")) {
    std::string type = parseType(tokens);
    tokens.expectToken(">");
    tokens.expectToken("(");
    Expr value = parseExpression(tokens);
    tokens.expectToken(")");
    return makeExpr(tokens, begin, ExprKind::cast, std::move(type), {std::move(value)});
  }
  if (!tokens.acceptToken("(")) return makeExpr(tokens, begin, ExprKind::name, std::move(name));
  std::vector<Expr> args = parseList(tokens, ")");
  const bool isCast = args.size() == 1 && findCTypeByName(name);
  return makeExpr(tokens, begin, isCast ? ExprKind::cast : ExprKind::call, std::move(name), std::move(args));
}

Expr parsePrimary(TokenStream& tokens) {
  const Token& token = tokens.peekToken();
  const std::size_t begin = token.span.begin;
  if (token.kind == Token::Kind::name) return parseNameExpression(tokens);
  if (token.kind == Token::Kind::number)
    return makeExpr(tokens, begin, ExprKind::number, std::string(tokens.consumeToken().text));
  if (token.kind == Token::Kind::character)
    return makeExpr(tokens, begin, ExprKind::character, std::string(tokens.consumeToken().text));
  if (tokens.acceptToken("{")) return makeExpr(tokens, begin, ExprKind::list, "{}", parseList(tokens, "}"));
  if (!tokens.acceptToken("(")) throw tokens.makeUnexpectedTokenError("a value");
  Expr inner = parseExpression(tokens);
  tokens.expectToken(")");
  inner.span = tokens.getSpanFrom(begin);
  return inner;
}

Expr parseMember(TokenStream& tokens, Expr object) {
  const std::size_t begin = object.span.begin;
  std::string name = tokens.expectName();
  const bool isMethod = tokens.acceptToken("(");
  std::vector<Expr> args = isMethod ? parseList(tokens, ")") : std::vector<Expr>();
  args.insert(args.begin(), std::move(object));
  return makeExpr(tokens, begin, isMethod ? ExprKind::method : ExprKind::field, std::move(name), std::move(args));
}

Expr parseUnary(TokenStream& tokens) {
  TokenStream::DepthGuard depth(tokens);
  const std::size_t begin = tokens.peekToken().span.begin;
  for (const std::string_view symbol : {"-", "+", "!", "~", "&", "*"})
    if (tokens.acceptToken(symbol))
      return makeExpr(tokens, begin, ExprKind::unary, std::string(symbol), {parseUnary(tokens)});
  if (tokens.isNext("(") && isAtType(tokens, 1) && tokens.peekToken(2).text != "(") {
    tokens.consumeToken();
    std::string type = parseType(tokens);
    tokens.expectToken(")");
    return makeExpr(tokens, begin, ExprKind::cast, std::move(type), {parseUnary(tokens)});
  }
  Expr value = parsePrimary(tokens);
  while (tokens.isNext("[") || tokens.isNext("->")) {
    depth.incrementDepth();
    if (tokens.consumeToken().text == "->") {
      value = parseMember(tokens, std::move(value));
      continue;
    }
    Expr index = parseExpression(tokens);
    tokens.expectToken("]");
    value = makeExpr(tokens, begin, ExprKind::subscript, "", {std::move(value), std::move(index)});
  }
  return value;
}

Expr parseBinary(TokenStream& tokens, int minPrecedence) {
  TokenStream::DepthGuard depth(tokens);
  Expr left = parseUnary(tokens);
  while (getPrecedence(tokens.peekToken().text) >= minPrecedence) {
    depth.incrementDepth();
    const std::string_view symbol = tokens.consumeToken().text;
    const std::size_t begin = left.span.begin;
    std::vector<Expr> operands;
    operands.push_back(std::move(left));
    operands.push_back(parseBinary(tokens, getPrecedence(symbol) + 1));
    left = makeExpr(tokens, begin, ExprKind::binary, std::string(symbol), std::move(operands));
  }
  return left;
}

/// Reads `i++`, `--i`, `i += 2` or `i = i + 2` as an assignment.
Statement parseUpdate(TokenStream& tokens) {
  Statement update{.kind = Statement::Kind::assignment, .line = tokens.peekToken().line};
  std::string symbol(tokens.isNext("++") || tokens.isNext("--") ? tokens.consumeToken().text : "");
  update.name = parseVariable(tokens);
  const Expr variable{ExprKind::name, update.name};
  if (symbol.empty()) {
    if (!isAnyOf(tokens.peekToken().text, {"=", "++", "--", "+=", "-=", "*=", "/=", "<<=", ">>="}))
      throw tokens.makeError(
          fmt::format("'{}' does not start a call, a declaration or a counted for loop", update.name));
    symbol = tokens.consumeToken().text;
  }
  if (symbol == "=") {
    update.args = {parseExpression(tokens)};
  } else {
    const Expr step = symbol.ends_with('=') ? parseExpression(tokens) : Expr{ExprKind::number, "1"};
    symbol.pop_back();
    update.args = {Expr{ExprKind::binary, symbol, {variable, step}}};
  }
  return update;
}

bool isApiCall(const Expr& expr) {
  return expr.kind == ExprKind::call && (expr.text.starts_with("cublas") || expr.text.starts_with("cuda"));
}

/// The library call inside `CHECK(call)` or `status = call`, if there is one.
const Expr* findApiCall(const Expr& expr) {
  for (const Expr& arg : expr.args)
    if (const Expr* call = findApiCall(arg)) return call;
  return isApiCall(expr) ? &expr : nullptr;
}

Statement makeCallStatement(const Expr& call, int line) {
  return {.name = call.text, .args = call.args, .callSpan = call.span, .line = line};
}

Statement unwrapApiCall(Statement assignment) {
  const Expr* call = assignment.args.empty() ? nullptr : findApiCall(assignment.args[0]);
  return call != nullptr ? makeCallStatement(*call, assignment.line) : std::move(assignment);
}

void parseStatement(TokenStream& tokens, std::vector<Statement>& output);

Statement parseLoop(TokenStream& tokens) {
  Statement loop{.kind = Statement::Kind::loop, .line = tokens.consumeToken().line};
  tokens.expectToken("(");
  loop.type = isAtType(tokens) ? parseType(tokens) : "int";
  loop.name = tokens.expectName();
  tokens.expectToken("=");
  for (int clause = 0; clause < 2; ++clause) {
    loop.args.push_back(parseExpression(tokens));
    tokens.expectToken(";");
  }
  Statement update = parseUpdate(tokens);
  if (update.name != loop.name)
    throw tokens.makeError(fmt::format("the loop must step {}, which it counts", loop.name));
  loop.args.push_back(std::move(update.args[0]));
  tokens.expectToken(")");
  parseStatement(tokens, loop.body);
  return loop;
}

void parseDeclarations(TokenStream& tokens, std::vector<Statement>& output) {
  std::string type = parseType(tokens);
  do {
    if (tokens.acceptToken("*")) type += '*';
    Statement declaration{.kind = Statement::Kind::assignment, .line = tokens.peekToken().line};
    declaration.name = tokens.expectName();
    declaration.type = type;
    if (tokens.acceptToken("=")) {
      declaration.args = {parseExpression(tokens)};
    } else if (tokens.isNext("(") || tokens.isNext("{")) {
      std::vector<Expr> initializers = parseList(tokens, tokens.consumeToken().text == "(" ? ")" : "}");
      declaration.args = {Expr{ExprKind::list, "{}", std::move(initializers)}};
    }
    output.push_back(unwrapApiCall(std::move(declaration)));
    type.erase(type.find_last_not_of('*') + 1);
  } while (tokens.acceptToken(","));
}

Statement parseLaunch(TokenStream& tokens) {
  Statement launch{.kind = Statement::Kind::launch, .line = tokens.peekToken().line};
  const std::size_t begin = tokens.peekToken().span.begin;
  while (!tokens.acceptToken("<<<")) {  // The name may have template arguments.
    if (tokens.isAtEnd() || tokens.isNext(";")) throw tokens.makeUnexpectedTokenError("'<<<'");
    const Token& token = tokens.consumeToken();
    launch.name += token.kind == Token::Kind::name && tokens.peekToken().kind == Token::Kind::name
                       ? fmt::format("{} ", token.text)
                       : std::string(token.text);
  }
  launch.launchConfig = parseList(tokens, ">>>");
  tokens.expectToken("(");
  launch.args = parseList(tokens, ")");
  launch.callSpan = tokens.getSpanFrom(begin);
  return launch;
}

void parseStatement(TokenStream& tokens, std::vector<Statement>& output) {
  const TokenStream::DepthGuard depth(tokens);
  const std::size_t begin = tokens.peekToken().span.begin;
  const std::size_t firstIndex = output.size();
  const std::string_view secondToken = tokens.peekToken(1).text;
  if (tokens.acceptToken(";")) return;
  if (tokens.acceptToken("{")) {
    while (!tokens.acceptToken("}")) parseStatement(tokens, output);
    return;
  }
  if (isAnyOf(tokens.peekToken().text, {"if", "while", "do", "switch", "#"}))
    throw tokens.makeError(fmt::format("'{}' is not supported: code holds calls, declarations and counted for loops",
                                       tokens.peekToken().text));
  if (tokens.isNext("for")) {
    output.push_back(parseLoop(tokens));
  } else {
    if (isAtType(tokens)) {
      parseDeclarations(tokens, output);
    } else if (secondToken == "<<<" || secondToken == "<") {
      output.push_back(parseLaunch(tokens));
    } else if (secondToken == "(") {
      const int line = tokens.peekToken().line;
      const Expr expr = parseNameExpression(tokens);
      const Expr* call = findApiCall(expr);
      output.push_back(makeCallStatement(call != nullptr ? *call : expr, line));
    } else {
      output.push_back(unwrapApiCall(parseUpdate(tokens)));
    }
    if (!tokens.isAtEnd()) tokens.expectToken(";");
  }
  for (std::size_t i = firstIndex; i < output.size(); ++i) output[i].span = tokens.getSpanFrom(begin);
}

}  // namespace

int getPrecedence(std::string_view symbol) {
  if (isAnyOf(symbol, {"*", "/", "%"})) return 10;
  if (isAnyOf(symbol, {"+", "-"})) return 9;
  if (isAnyOf(symbol, {"<<", ">>"})) return 8;
  if (isAnyOf(symbol, {"<", ">", "<=", ">="})) return 7;
  if (isAnyOf(symbol, {"==", "!="})) return 6;
  constexpr std::array<std::string_view, 5> lowest{"||", "&&", "|", "^", "&"};
  const auto found = std::ranges::find(lowest, symbol);
  return found == lowest.end() ? 0 : static_cast<int>(found - lowest.begin()) + 1;
}

bool isAtType(const TokenStream& tokens, std::size_t lookahead) {
  while (isTypeQualifier(tokens.peekToken(lookahead).text)) ++lookahead;
  const std::string_view word = tokens.peekToken(lookahead).text;
  return findCTypeByName(word) || (word.starts_with("cublasLt") && word.ends_with("_t")) ||
         isAnyOf(word, {"auto", "cublasStatus_t", "cudaError_t", "cublasHandle_t", "dim3"});
}

std::string parseType(TokenStream& tokens) {
  if (!isAtType(tokens)) throw tokens.makeUnexpectedTokenError("a type");
  std::string type;
  while (true) {
    if (isTypeQualifier(tokens.peekToken().text))
      tokens.consumeToken();
    else if (tokens.isNext("*") || type.empty())
      type += tokens.consumeToken().text;
    else if (findCTypeByName(tokens.peekToken().text))
      type.append(" ").append(tokens.consumeToken().text);
    else
      return type;
  }
}

Expr parseExpression(TokenStream& tokens) {
  const TokenStream::DepthGuard depth(tokens);
  Expr value = parseBinary(tokens, 1);
  if (!tokens.acceptToken("?")) return value;
  const std::size_t begin = value.span.begin;
  Expr ifTrue = parseExpression(tokens);
  tokens.expectToken(":");
  Expr ifFalse = parseExpression(tokens);
  return makeExpr(tokens, begin, ExprKind::conditional, "", {std::move(value), std::move(ifTrue), std::move(ifFalse)});
}

Expr parseExpression(std::string_view text, const std::string& subject) {
  TokenStream tokens(text, subject);
  Expr expr = parseExpression(tokens);
  if (!tokens.isAtEnd()) throw tokens.makeUnexpectedTokenError("an operator");
  return expr;
}

std::vector<Statement> parseCode(std::string_view code) {
  TokenStream tokens(code, "code");
  std::vector<Statement> statements;
  while (!tokens.isAtEnd()) parseStatement(tokens, statements);
  return statements;
}

std::vector<std::string> collectNames(const Expr& expr) {
  std::vector<std::string> names;
  if (expr.kind == ExprKind::name) names.push_back(expr.text);
  for (const Expr& arg : expr.args) names.append_range(collectNames(arg));
  return names;
}

}  // namespace blascope

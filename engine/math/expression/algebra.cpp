#include "engine/math/expression/algebra.h"

#include <algorithm>
#include <array>
#include <span>

#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/math/expression/size_expression.h"

namespace blascope {
namespace {

constexpr int maxPrecedence = 20;

/// A product counts as one operand, so that a longer product is printed flat. A quotient counts as a sum, since integer
/// division does not associate.
int scanPrecedence(std::string_view text) {
  int precedence = text.starts_with('-') ? getPrecedence("*") : maxPrecedence;
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    depth += (text[i] == '(' ? 1 : 0) - (text[i] == ')' ? 1 : 0);
    if (depth != 0 || i == 0) continue;
    if (std::string_view("<>&|^?=").contains(text[i])) return 0;
    if (std::string_view("+-/%").contains(text[i])) precedence = getPrecedence("+");
  }
  return precedence;
}

int getExprPrecedence(const Expr& expr) {
  if (expr.kind == Expr::Kind::conditional) return 0;
  if (expr.kind == Expr::Kind::verbatim) return scanPrecedence(expr.text);
  return expr.kind == Expr::Kind::binary ? getPrecedence(expr.text) : maxPrecedence;
}

std::string formatOperand(const Expr& expr, int minPrecedence) {
  return getExprPrecedence(expr) < minPrecedence ? fmt::format("({})", formatExpr(expr)) : formatExpr(expr);
}

std::string formatBinary(const Expr& expr) {
  const int precedence = getExprPrecedence(expr);
  // The terms of a leaf continue the sum: `a + b - c`, and `a - 1` for a negative leaf.
  const bool continuesSum = expr.text == "+" && expr.args[1].args.empty();
  const std::string right = formatOperand(expr.args[1], precedence + (continuesSum ? 0 : 1));
  const bool isSubtracted = continuesSum && right.starts_with('-');
  return fmt::format("{} {} {}", formatOperand(expr.args[0], precedence), isSubtracted ? "-" : expr.text,
                     std::string_view(right).substr(isSubtracted ? 1 : 0));
}

std::optional<Index> foldLiterals(std::string_view symbol, const Expr& left, const Expr& right, Folding folding) {
  const auto parseLiteralNode = [&](const Expr& expr) {
    const bool isFoldable = folding == Folding::full || (expr.text.size() < 9 && !expr.text.starts_with('0'));
    return expr.kind == Expr::Kind::number && isFoldable ? parseIntegerLiteral(expr.text) : std::nullopt;
  };
  const auto a = parseLiteralNode(left), b = parseLiteralNode(right);
  if (!a || !b) return std::nullopt;
  Index result = 0;
  if (symbol == "+" && !__builtin_add_overflow(*a, *b, &result)) return result;
  if (symbol == "-" && *a >= *b && !__builtin_sub_overflow(*a, *b, &result)) return result;
  if (folding != Folding::full) return std::nullopt;
  if (symbol == "*" && !__builtin_mul_overflow(*a, *b, &result)) return result;
  return symbol == "/" && *b > 0 ? std::optional(*a / *b) : std::nullopt;
}

bool isVariable(const Expr& expr) {
  using enum Expr::Kind;
  return std::ranges::contains(std::array{name, verbatim, counter, element, unknown}, expr.kind);
}

}  // namespace

Expr makeName(std::string name) { return {Expr::Kind::name, std::move(name)}; }
Expr makeCounter(std::string name) { return {Expr::Kind::counter, std::move(name)}; }
Expr makeLiteral(Index value) { return {Expr::Kind::number, std::to_string(value)}; }
Expr makeUnknown() { return {Expr::Kind::unknown, "?"}; }
Expr makeElementRef(int buffer) {
  return {.kind = Expr::Kind::element, .text = fmt::format("${}", buffer), .buffer = buffer};
}
Expr makeSizeof(const std::string& type) { return {Expr::Kind::sizeOf, type}; }

Expr makeVerbatim(std::string text) {
  return {parseIntegerLiteral(text) ? Expr::Kind::number : Expr::Kind::verbatim, std::move(text)};
}

Expr makeReduction(const Expr& term) {
  return term.kind == Expr::Kind::reduction ? term : Expr{Expr::Kind::reduction, "sum", {term}};
}

Expr makeBinary(const std::string& symbol, Expr left, Expr right, Folding folding) {
  if (const auto value = foldLiterals(symbol, left, right, folding)) return makeLiteral(*value);
  if (symbol == "+" && isLiteral(left, 0)) return right;
  if ((symbol == "+" || symbol == "-") && isLiteral(right, 0)) return left;
  if (symbol == "*" && (isLiteral(left, 1) || isLiteral(right, 0))) return right;
  if ((symbol == "*" || symbol == "/") && (isLiteral(right, 1) || isLiteral(left, 0))) return left;
  if (symbol == "*" && folding == Folding::full) {
    if (right.kind == Expr::Kind::number) std::swap(left, right);
    if (isLiteral(left, -1)) return {Expr::Kind::unary, "-", {std::move(right)}};
  }
  Expr result{Expr::Kind::binary, symbol, std::vector<Expr>(2)};
  result.args[0] = std::move(left), result.args[1] = std::move(right);
  return result;
}

Expr makeProduct(const std::vector<Expr>& factors) {
  Expr product = makeLiteral(1);
  for (const Expr& factor : factors) product = makeBinary("*", std::move(product), factor);
  return product;
}

bool isLiteral(const Expr& expr, Index value) {
  return expr.kind == Expr::Kind::number && parseIntegerLiteral(expr.text) == value;
}

bool isCall(const Expr& expr, std::string_view function) {
  return expr.kind == Expr::Kind::call && expr.text == function;
}

bool anyNode(const Expr& expr, const std::function<bool(const Expr&)>& predicate) {
  return predicate(expr) || std::ranges::any_of(expr.args, [&](const Expr& arg) { return anyNode(arg, predicate); });
}

int countNodes(const Expr& expr) {
  int count = 1;
  for (const Expr& arg : expr.args) count += countNodes(arg);
  return count;
}

bool containsKind(const Expr& expr, Expr::Kind kind) {
  return anyNode(expr, [&](const Expr& node) { return node.kind == kind; });
}

bool usesVariable(const Expr& expr, const Expr& variable) {
  return anyNode(expr, [&](const Expr& node) { return node == variable; });
}

bool readsMemory(const Expr& expr) { return containsKind(expr, Expr::Kind::element); }
bool isKnown(const Expr& expr) { return !containsKind(expr, Expr::Kind::unknown) && !readsMemory(expr); }

Expr substituteVariables(const Expr& expr, const std::function<Expr(const Expr&)>& replace) {
  if (isVariable(expr)) return replace(expr);
  Expr result{expr.kind, expr.text};
  for (const Expr& arg : expr.args) result.args.push_back(substituteVariables(arg, replace));
  return result.kind == Expr::Kind::binary
             ? makeBinary(result.text, std::move(result.args[0]), std::move(result.args[1]))
             : result;
}

Expr substituteVariable(const Expr& expr, const Expr& variable, const Expr& value) {
  return substituteVariables(expr, [&](const Expr& candidate) { return candidate == variable ? value : candidate; });
}

std::optional<Expr> computeCoefficient(const Expr& expr, const Expr& variable) {
  if (!usesVariable(expr, variable)) return makeLiteral(0);
  if (expr == variable) return makeLiteral(1);
  if (expr.kind == Expr::Kind::cast) return computeCoefficient(expr.args[0], variable);
  if (expr.kind != Expr::Kind::binary) return std::nullopt;
  const auto left = computeCoefficient(expr.args[0], variable);
  const auto right = computeCoefficient(expr.args[1], variable);
  if (!left || !right) return std::nullopt;
  if (expr.text == "+" || expr.text == "-") return makeBinary(expr.text, *left, *right);
  if (expr.text == "*" && isLiteral(*right, 0)) return makeBinary("*", *left, expr.args[1]);
  if (expr.text == "*" && isLiteral(*left, 0)) return makeBinary("*", expr.args[0], *right);
  return std::nullopt;
}

std::string formatExpr(const Expr& expr) {
  const std::vector<Expr>& args = expr.args;
  const auto formatArgs = [&](std::size_t firstIndex) {
    return joinStrings(transformToVector(std::span(args).subspan(firstIndex), formatExpr), ", ");
  };
  switch (expr.kind) {
    case Expr::Kind::unary:
      return expr.text + formatOperand(args[0], maxPrecedence + (args[0].kind == expr.kind ? 1 : 0));
    case Expr::Kind::binary: return formatBinary(expr);
    case Expr::Kind::conditional:
      return fmt::format("{} ? {} : {}", formatOperand(args[0], 1), formatExpr(args[1]), formatExpr(args[2]));
    case Expr::Kind::cast: return fmt::format("({}){}", expr.text, formatOperand(args[0], maxPrecedence));
    case Expr::Kind::sizeOf: return fmt::format("sizeof({})", expr.text);
    case Expr::Kind::subscript:
      return fmt::format("{}[{}]", formatOperand(args[0], maxPrecedence), formatExpr(args[1]));
    case Expr::Kind::field: return fmt::format("{}->{}", formatOperand(args[0], maxPrecedence), expr.text);
    case Expr::Kind::method:
      return fmt::format("{}->{}({})", formatOperand(args[0], maxPrecedence), expr.text, formatArgs(1));
    case Expr::Kind::list: return fmt::format("{{{}}}", formatArgs(0));
    case Expr::Kind::reduction:
    case Expr::Kind::call: return fmt::format("{}({})", expr.text, formatArgs(0));
    default: return expr.text;
  }
}

}  // namespace blascope

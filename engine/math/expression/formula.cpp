#include "engine/math/expression/formula.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/core/matrix/number.h"
#include "engine/math/expression/matrix_function.h"

namespace blascope {
namespace {

using Op = Formula::Op;
using FormulaPrecedence = FormulaOperator::Precedence;

static_assert(std::ranges::all_of(formulaOperators,
                                  [](const auto& entry) { return &getOperator(entry.op) == &entry; }));

/// Removes the leading constant of a product and returns it, or returns 1.
Complex extractCoefficient(Formula& formula) {
  if (formula.isNumber()) return std::exchange(formula.value, 1.0);
  if (formula.op != Op::product || !formula.args[0].isNumber()) return 1;
  const Complex coefficient = formula.args[0].value;
  formula = Formula(std::move(formula.args[1]));
  return coefficient;
}

Formula makeBinaryNode(Op op, Formula left, Formula right) {
  Formula node{.op = op};
  node.args.reserve(2);
  node.args.push_back(std::move(left));
  node.args.push_back(std::move(right));
  return node;
}

bool isZeroTerm(const Formula& formula, const std::function<bool(int)>& isZero) {
  const auto isZeroArgument = [&](int index) { return isZeroTerm(formula.args[index], isZero); };
  switch (formula.op) {
    case Op::symbol: return isZero(formula.symbol);
    case Op::add: return isZeroArgument(1) && isZeroArgument(0);
    case Op::product:
    case Op::elementwise: return isZeroArgument(0) || isZeroArgument(1);
    case Op::transpose:
    case Op::conj:
    case Op::blockScale:
    case Op::applyMask:
    case Op::solveRight: return isZeroArgument(0);
    case Op::solveLeft: return isZeroArgument(1);
    default: return formula.isZero();
  }
}

Formula removeNestedZeroTerms(const Formula& formula, const std::function<bool(int)>& isZero,
                              std::span<const Shape> shapes) {
  if (formula.args.empty()) return formula;
  const auto keepsShape = [&](const Formula& term) {
    return shapes.empty() || computeShape(term, shapes, {}) == computeShape(formula, shapes, {});
  };
  for (int index = 0; index < 2 && formula.op == Op::add; ++index)
    if (isZeroTerm(formula.args[1 - index], isZero) && keepsShape(formula.args[index]))
      return removeNestedZeroTerms(formula.args[index], isZero, shapes);
  return formula.withArguments(
      transformToVector(formula.args, [&](const Formula& arg) { return removeNestedZeroTerms(arg, isZero, shapes); }));
}

/// The value of a unary operator on a number, or nullopt if it is not folded.
std::optional<Complex> foldUnaryOperator(Op op, Complex value) {
  switch (op) {
    case Op::conj: return std::conj(value);
    case Op::real: return value.real();
    case Op::imag: return value.imag();
    case Op::abs:
    case Op::norm: return std::abs(value);
    case Op::argmax:
    case Op::argmin: return 0;
    case Op::identity:
    case Op::softmax: return 1;
    case Op::reluMask: return value.real() >= 0 ? 1 : 0;
    case Op::block: return std::nullopt;
    default: break;
  }
  const RealFunction function = getRealFunction(op);
  if (function == nullptr) return value;
  const double result = function(value.real());
  return value.imag() == 0 && std::isfinite(result) ? std::optional<Complex>(result) : std::nullopt;
}

/// True for rowsum(X^T)^T, which is written colsum(X).
bool isColumnReduction(const Formula& formula) {
  return formula.op == Op::transpose && formula.args[0].getClass() == OperatorClass::rowReduction &&
         formula.args[0].args[0].op == Op::transpose;
}

FormulaPrecedence getNodePrecedence(const Formula& formula) {
  if (formula.isInverse()) return FormulaPrecedence::primary;
  if (formula.isNumber() && formula.value.real() != 0 && formula.value.imag() != 0) return FormulaPrecedence::sum;
  // A left solve needs parentheses, or a preceding factor would bind to its matrix.
  return formula.op == Op::solveLeft ? FormulaPrecedence::sum : getOperator(formula.op).precedence;
}

}  // namespace

Formula Formula::makeNode(Op op, Formula arg) {
  if (const auto value = arg.isNumber() ? foldUnaryOperator(op, arg.value) : std::nullopt) return fromNumber(*value);
  if ((op == Op::transpose || op == Op::conj) && arg.op == op) return std::move(arg.args[0]);
  if (op == Op::transpose && arg.op == Op::conj) return makeNode(Op::conj, makeNode(op, std::move(arg.args[0])));
  Formula formula{.op = op};
  formula.args.push_back(std::move(arg));
  return formula;
}

Formula Formula::makeNode(Op op, Formula left, Formula right) {
  if (op == Op::add && left.isNumber() && right.isNumber()) return fromNumber(left.value + right.value);
  if ((op == Op::solveRight || op == Op::divide) && right.isNumber()) {
    if (left.isNumber() && right.value.imag() == 0) return fromNumber(left.value / right.value.real());
    return fromNumber(right.value.imag() == 0 ? 1 / right.value.real() : 1.0 / right.value) * std::move(left);
  }
  if (op == Op::solveLeft && left.isNumber()) return makeNode(Op::solveRight, std::move(right), std::move(left));
  if (op == Op::elementwise && (left.isNumber() || right.isNumber())) op = Op::product;
  if (op != Op::product) return makeBinaryNode(op, std::move(left), std::move(right));
  const Complex first = extractCoefficient(left);
  const Complex second = extractCoefficient(right);
  const Complex coefficient = first == 1.0 ? second : (second == 1.0 ? first : first * second);
  if (left.isNumber() && right.isNumber()) return fromNumber(coefficient);
  Formula factors = left.isNumber()
                        ? std::move(right)
                        : (right.isNumber() ? std::move(left) : makeBinaryNode(op, std::move(left), std::move(right)));
  return coefficient == 1.0 ? std::move(factors) : makeBinaryNode(op, fromNumber(coefficient), std::move(factors));
}

Formula Formula::withArguments(std::vector<Formula> arguments) const {
  if (op == Op::algorithm) return {.op = op, .args = std::move(arguments), .function = function};
  if (arguments.size() == 2) return makeNode(op, std::move(arguments[0]), std::move(arguments[1]));
  if (op == Op::block) return {.op = op, .args = std::move(arguments), .rows = rows, .cols = cols};
  return makeNode(op, std::move(arguments[0]));
}

Formula operator+(Formula left, Formula right) { return Formula::makeNode(Op::add, std::move(left), std::move(right)); }
Formula operator*(Formula left, Formula right) {
  return Formula::makeNode(Op::product, std::move(left), std::move(right));
}

std::string formatBlockBounds(Range rows, Range cols) {
  const auto formatRange = [](Range range) {
    return fmt::format("{}:{}", range.begin == 0 && range.end == Band::unbounded ? "" : std::to_string(range.begin),
                       range.end == Band::unbounded ? "" : std::to_string(range.end));
  };
  return fmt::format("[{}, {}]", formatRange(rows), formatRange(cols));
}

std::string formatFormula(const Formula& formula, std::span<const std::string> names) {
  using enum FormulaOperator::Precedence;
  const auto formatOperand = [&](const Formula& node, FormulaPrecedence minPrecedence) {
    const std::string text = formatFormula(node, names);
    return getNodePrecedence(node) < minPrecedence ? fmt::format("({})", text) : text;
  };
  const std::vector<Formula>& args = formula.args;
  if (formula.op == Op::symbol) return names[formula.symbol];
  if (formula.isNumber()) return formatNumber(formula.value);
  if (formula.op == Op::add) {
    const std::string right = formatOperand(args[1], product);
    return formatOperand(args[0], sum) + (right.starts_with('-') ? " - " + right.substr(1) : " + " + right);
  }
  if (formula.op == Op::product) {
    const bool scalesProduct = args[0].isNumber() && args[1].op == Op::product;
    const std::string right = formatOperand(args[1], scalesProduct ? product : postfix);
    return args[0].isNumber() && args[0].value == -1.0 ? "-" + right : formatOperand(args[0], product) + "*" + right;
  }
  if (formula.op == Op::conj && args[0].op == Op::transpose) return formatOperand(args[0].args[0], postfix) + "^H";
  if (formula.op == Op::block) return formatOperand(args[0], postfix) + formatBlockBounds(formula.rows, formula.cols);
  if (formula.isInverse()) return fmt::format("inv({})", formatFormula(args[0], names));
  if (isColumnReduction(formula))
    return fmt::format("col{}({})", getOperator(args[0].op).spelling.substr(std::string_view("row").size()),
                       formatFormula(args[0].args[0].args[0], names));
  const FormulaOperator& entry = getOperator(formula.op);
  if (entry.precedence == primary)
    return fmt::format(
        "{}({})", isAlgorithm(formula) ? formula.function->name : entry.spelling,
        joinStrings(transformToVector(args, [&](const Formula& arg) { return formatFormula(arg, names); }), ", "));
  if (entry.precedence == postfix) return formatOperand(args[0], postfix).append(entry.spelling);
  return fmt::format("{} {} {}", formatOperand(args[0], formula.op == Op::solveLeft ? postfix : entry.precedence),
                     entry.spelling, formatOperand(args[1], postfix));
}

std::string formatAssignments(const std::vector<Assignment>& assignments, std::span<const std::string> names) {
  const auto formatAssignment = [&](const Assignment& assignment) {
    return fmt::format("{} = {}", names[assignment.target], formatFormula(assignment.value, names));
  };
  return joinStrings(transformToVector(assignments, formatAssignment), "; ");
}

Formula replaceLeaves(const Formula& formula, const std::function<Formula(const Formula&)>& replace) {
  if (formula.args.empty()) return replace(formula);
  return formula.withArguments(
      transformToVector(formula.args, [&](const Formula& arg) { return replaceLeaves(arg, replace); }));
}

Formula removeZeroTerms(const Formula& formula, const std::function<bool(int)>& isZero, std::span<const Shape> shapes) {
  // Only the root and its terms may reduce to a number: elsewhere the shape is still significant.
  if (formula.op != Op::add)
    return isZeroTerm(formula, isZero) ? Formula{} : removeNestedZeroTerms(formula, isZero, shapes);
  Formula left = removeZeroTerms(formula.args[0], isZero, shapes);
  Formula right = removeZeroTerms(formula.args[1], isZero, shapes);
  if (left.isZero() || right.isZero()) return left.isZero() ? right : left;
  return std::move(left) + std::move(right);
}

void forEachNode(const Formula& formula, const std::function<void(const Formula&)>& visit) {
  visit(formula);
  for (const Formula& arg : formula.args) forEachNode(arg, visit);
}

bool anyNode(const Formula& formula, const NodePredicate& predicate) {
  return predicate(formula) ||
         std::ranges::any_of(formula.args, [&](const Formula& arg) { return anyNode(arg, predicate); });
}

bool anyNode(const std::vector<Assignment>& assignments, const NodePredicate& predicate) {
  return std::ranges::any_of(assignments,
                             [&](const Assignment& assignment) { return anyNode(assignment.value, predicate); });
}

bool isNonlinear(const Formula& node) {
  return node.getClass() == OperatorClass::function ||
         std::ranges::contains(
             std::array{Op::divide, Op::softmax, Op::rowMax, Op::max, Op::batchMax, Op::reluMask, Op::applyMask},
             node.op);
}

bool containsSymbol(const Formula& formula, int symbol) {
  return anyNode(formula, [symbol](const Formula& node) { return node.symbol == symbol; });
}

}  // namespace blascope

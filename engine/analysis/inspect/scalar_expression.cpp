#include "engine/analysis/inspect/scalar_expression.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/base/text.h"
#include "engine/core/matrix/codec.h"
#include "engine/core/matrix/number.h"

namespace blascope::inspect {
namespace {

std::string_view getOperationName(Formula::Op op) {
  if (op == Formula::Op::real || op == Formula::Op::imag) return op == Formula::Op::real ? "re" : "im";
  return getOperator(op).spelling;
}

class SegmentWriter {
 public:
  using Kind = ScalarExpression::Kind;
  explicit SegmentWriter(const ResolvedCase* resolved) : resolved_(resolved) {}

  /// `isOperand` is true next to an operator, where a signed number or a sum needs parentheses.
  void writeExpression(const ScalarExpression& expression, bool isOperand) {
    switch (expression.kind) {
      case Kind::element: return segments.push_back({formatFactor(expression.element, isOperand), expression.element});
      case Kind::number: return addText(formatSignedNumber(expression.number, isOperand));
      case Kind::sum:
        return isOperand && std::ssize(expression.children) + expression.omittedCount > 1
                   ? writeList("(", expression, " + ", ")")
                   : writeList("", expression, " + ", "");
      case Kind::product: return writeList("", expression, "·", "");
      case Kind::quotient: return writeList("(", expression, " / ", ")");
      case Kind::solve: return addText(isOperand ? "(" + expression.note + ")" : expression.note);
      case Kind::bit: return writeList(fmt::format("bit{}(", expression.number.real()), expression, "", ")");
      case Kind::operation:
        if (expression.op == Formula::Op::abs) return writeList("|", expression, "", "|");
        return writeList(std::string(getOperationName(expression.op)) + "(", expression, ", ", ")");
    }
  }

  std::vector<TextSegment> segments;

 private:
  void addText(std::string text) {
    if (!text.empty()) segments.push_back({std::move(text)});
  }

  static std::string formatSignedNumber(Complex value, bool isOperand) {
    const bool needsParentheses = value.real() < 0 || value.imag() < 0 || (value.real() != 0 && value.imag() != 0);
    return isOperand && needsParentheses ? "(" + formatShortNumber(value) + ")" : formatShortNumber(value);
  }

  std::string formatFactor(const MemoryElement& element, bool isOperand) const {
    if (resolved_) return formatElementLocation(*resolved_, element);
    if (element.value) return formatSignedNumber(*element.value, isOperand);
    const std::string_view cause = getMissingValueCause(element);
    return cause.empty() ? "?" : fmt::format("‹{}›", cause);
  }

  void writeList(const std::string& open, const ScalarExpression& expression, const char* separator,
                 const char* close) {
    const bool isMultiplicative = expression.kind == Kind::product || expression.kind == Kind::quotient;
    const bool isSum = expression.kind == Kind::sum;
    addText(open);
    for (const ScalarExpression& child : expression.children) {
      const bool isFirst = &child == expression.children.data();
      if (!isFirst) addText(separator);
      writeExpression(child, isMultiplicative || (isSum && !isFirst && child.kind != Kind::sum));
    }
    if (expression.omittedCount > 0)
      addText(fmt::format(
          "{}… [{}]", expression.children.empty() ? "" : separator,
          formatCount(std::ssize(expression.children) + expression.omittedCount, isSum ? "term" : "element")));
    else if (expression.children.empty())
      addText("0");
    addText(close);
  }

  const ResolvedCase* resolved_;
};

/// Returns the index of the first extremum, ignoring NaN.
Complex findExtremumIndex(const std::vector<Complex>& values, double sign) {
  std::size_t bestIndex = 0;
  for (std::size_t i = 1; i < values.size(); ++i)
    if (sign * values[i].real() > sign * values[bestIndex].real() || (isNan(values[bestIndex]) && !isNan(values[i])))
      bestIndex = i;
  return static_cast<double>(bestIndex);
}

/// Multiplies `a` by `b`, without giving a real infinity an imaginary part.
Complex multiplyPreservingReal(Complex a, Complex b) {
  return a.imag() == 0 && b.imag() == 0 ? Complex(a.real() * b.real()) : a * b;
}

Complex evaluateOperation(Formula::Op op, const std::vector<Complex>& values) {
  switch (op) {
    case Formula::Op::norm:
      return std::ranges::fold_left(values, 0.0, [](double a, Complex b) { return std::hypot(a, std::abs(b)); });
    case Formula::Op::argmax: return findExtremumIndex(values, 1);
    case Formula::Op::argmin: return findExtremumIndex(values, -1);
    case Formula::Op::max:
      return std::ranges::fold_left(values, -std::numeric_limits<double>::infinity(),
                                    [](double a, Complex b) { return isNan(b) || b.real() > a ? b.real() : a; });
    case Formula::Op::reluMask: {
      unsigned bits = 0;
      for (std::size_t i = 0; i < values.size(); ++i) bits |= values[i].real() >= 0 ? 1U << i : 0;
      return static_cast<std::int8_t>(bits);
    }
    default: break;
  }
  if (const RealFunction function = getRealFunction(op)) return function(values[0].real());
  return Formula::makeNode(op, Formula::fromNumber(values[0])).value;
}

}  // namespace

ScalarExpression ScalarExpression::make(Formula::Op op, ScalarExpression child) {
  ScalarExpression expression{Kind::operation, op};
  expression.children.push_back(std::move(child));
  return expression;
}

ScalarExpression ScalarExpression::make(Kind kind, ScalarExpression left, ScalarExpression right) {
  ScalarExpression expression{kind};
  for (ScalarExpression* subexpression : {&left, &right}) {
    if (subexpression->kind == kind && kind != Kind::quotient && subexpression->omittedCount == 0)
      std::ranges::move(subexpression->children, std::back_inserter(expression.children));
    else
      expression.children.push_back(std::move(*subexpression));
  }
  return expression;
}

std::optional<Complex> ScalarExpression::evaluate() const {
  if (omittedCount > 0) return {};
  std::vector<Complex> values;
  for (const ScalarExpression& child : children) {
    const auto childValue = child.evaluate();
    if (!childValue) return {};
    values.push_back(*childValue);
  }
  switch (kind) {
    case Kind::element: return element.value;
    case Kind::number: return number;
    case Kind::sum: return std::ranges::fold_left(values, Complex(0), std::plus());
    case Kind::product: return std::ranges::fold_left(values, Complex(1), multiplyPreservingReal);
    case Kind::quotient: return values[0] / values[1];
    case Kind::operation: return evaluateOperation(op, values);
    case Kind::bit: return codec::Integer<std::int8_t>::encode(values[0].real()) >> static_cast<int>(number.real()) & 1;
    case Kind::solve: break;
  }
  return {};
}

std::vector<TextSegment> formatSegments(const ScalarExpression& expression, const ResolvedCase* resolved) {
  SegmentWriter writer(resolved);
  writer.writeExpression(expression, false);
  return std::move(writer.segments);
}

std::string formatShortNumber(Complex value, int digits) {
  if (isNan(value)) return "NaN";
  std::string text;
  for (const char character : formatRounded(value, digits)) text += character == '-' ? "−" : std::string(1, character);
  return text;
}

}  // namespace blascope::inspect

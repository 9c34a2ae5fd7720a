#pragma once

#include <string>
#include <vector>

#include "engine/analysis/inspect/element.h"
#include "engine/math/expression/formula.h"

namespace blascope::inspect {

/// A scalar expression tree: the expansion of a formula for one element.
struct ScalarExpression {
  /// An `operation` applies `op` to the children: a unary operator to one, and a reduction to all. A `bit` is bit
  /// `number` of its child.
  enum class Kind { element, number, sum, product, quotient, solve, operation, bit };
  Kind kind = Kind::number;
  Formula::Op op = Formula::Op::number;
  Complex number;
  MemoryElement element;
  std::vector<ScalarExpression> children;
  Index omittedCount = 0;  ///< For a truncated sum or reduction: the number of terms after `children`.
  std::string note;        ///< For a solve: the elements that it depends on.

  static ScalarExpression make(Formula::Op op, ScalarExpression child);
  /// Flattens products within a product, and sums within a sum.
  static ScalarExpression make(Kind kind, ScalarExpression left, ScalarExpression right);

  /// Empty if a subexpression is omitted, unknown, or a solve.
  std::optional<Complex> evaluate() const;
};

/// A segment of a formatted expression: a factor, or the text between factors.
struct TextSegment {
  std::string text;
  std::optional<MemoryElement> element;
};
/// Formats "1·1 + 2·5 + … (20,000 terms)". With `resolved`, element locations replace the values: "A[0,1]·B[1,0]".
std::vector<TextSegment> formatSegments(const ScalarExpression& expression, const ResolvedCase* resolved = nullptr);

/// Formats `value` to `digits` digits for display, with a Unicode minus sign.
std::string formatShortNumber(Complex value, int digits = 4);

}  // namespace blascope::inspect

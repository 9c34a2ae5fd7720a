#pragma once

#include <functional>
#include <optional>

#include "engine/core/base/index.h"
#include "engine/math/expression/c_syntax.h"

// Builds, queries and prints expression trees. A variable is a leaf that is not a constant.
namespace blascope {

Expr makeName(std::string name);
Expr makeCounter(std::string name);
Expr makeLiteral(Index value);
/// A literal if `text` is an integer.
Expr makeVerbatim(std::string text);
Expr makeUnknown();
Expr makeElementRef(int buffer);
Expr makeSizeof(const std::string& type);
/// `term` itself if it already is a reduction.
Expr makeReduction(const Expr& term);

enum class Folding {
  /// Zeros, ones and sums of small literals. The factors of a product, and any overflow in C, are preserved.
  conservative,
  /// Also all arithmetic on literals that fits in 64 bits. A literal factor is moved to the front.
  full,
};
Expr makeBinary(const std::string& symbol, Expr left, Expr right, Folding folding = Folding::conservative);
Expr makeProduct(const std::vector<Expr>& factors);

bool isLiteral(const Expr& expr, Index value);
bool isCall(const Expr& expr, std::string_view function);
bool containsKind(const Expr& expr, Expr::Kind kind);
bool usesVariable(const Expr& expr, const Expr& variable);
bool readsMemory(const Expr& expr);
/// True if `expr` contains no unknown and no buffer element.
bool isKnown(const Expr& expr);
bool anyNode(const Expr& expr, const std::function<bool(const Expr&)>& predicate);
int countNodes(const Expr& expr);

Expr substituteVariables(const Expr& expr, const std::function<Expr(const Expr& variable)>& replace);
Expr substituteVariable(const Expr& expr, const Expr& variable, const Expr& value);
/// The coefficient of `variable` in `expr`. Empty unless `expr` is linear in `variable`.
std::optional<Expr> computeCoefficient(const Expr& expr, const Expr& variable);

/// Formats `expr` as C, without redundant parentheses.
std::string formatExpr(const Expr& expr);

}  // namespace blascope

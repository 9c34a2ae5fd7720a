#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "engine/core/matrix/view.h"

namespace blascope {

/// How an operator's elements depend on its arguments, which determines its shape. A `structural` operator moves or
/// combines elements by their indices, a `realElementwise` one is real for any argument, and a `function` is nonlinear
/// and takes a real argument. A `rowReduction` gives one value for each row, and a reduction one for each batch entry.
// clang-format off
enum class OperatorClass { leaf, elementwise, realElementwise, function, product, solve, structural, rowReduction,
                           reduction, indexReduction };
// clang-format on
constexpr bool isReduction(OperatorClass operatorClass) { return operatorClass >= OperatorClass::reduction; }

struct MatrixFunction;

/// A matrix expression over numbered symbols: a case's formula over its operands, or a routine's over its arrays.
struct Formula {
  /// Each has one entry in `formulaOperators`, in this order.
  // clang-format off
  enum class Op { symbol, number, add, product, elementwise, solveLeft, solveRight, transpose,
                  conj, real, imag, abs, sum, norm, diag, argmax, argmin, columnMax, reciprocal,
                  divide, exp, log, sqrt, tanh, sigmoid, relu, geluErf, geluTanh, reluDerivative, geluErfDerivative,
                  geluTanhDerivative, clampInfinity, softmax, rowSum, rowMean, rowMax, max, batchMax, identity,
                  block, blockScale, reluMask, applyMask, algorithm };
  // clang-format on
  Op op = Op::number;
  int symbol = -1;
  Complex value;
  std::vector<Formula> args;  ///< In source order, for both `A \ B` and `B / A`.
  Range rows, cols;           ///< The bounds of a `block`. An `end` of Band::unbounded is the argument's extent.
  const MatrixFunction* function = nullptr;  ///< For an `algorithm`.

  static Formula fromSymbol(int index) { return {.op = Op::symbol, .symbol = index}; }
  static Formula fromNumber(Complex value) { return {.value = value}; }
  /// Folds constants, and combines the constant factors of a product into one leading factor.
  static Formula makeNode(Op op, Formula arg);
  static Formula makeNode(Op op, Formula left, Formula right);
  /// The same operator on other arguments, folded as by makeNode().
  Formula withArguments(std::vector<Formula> arguments) const;

  bool isNumber() const { return op == Op::number; }
  bool isZero() const { return isNumber() && value == Complex(); }
  OperatorClass getClass() const;
  bool isSolve() const { return getClass() == OperatorClass::solve; }
  /// `inv(A)` is `A \ identity(A)`.
  bool isInverse() const { return op == Op::solveLeft && args[1].op == Op::identity; }
  /// True if the operator alone is affected by a permutation of its arguments' elements. A product may be scaling.
  bool dependsOnIndices() const {
    return getClass() >= OperatorClass::solve && getClass() <= OperatorClass::rowReduction;
  }
  /// True if the transpose of the value is the operator on the transposed arguments.
  bool commutesWithTranspose() const {
    return (getClass() >= OperatorClass::elementwise && getClass() <= OperatorClass::function) || op == Op::blockScale;
  }
  bool isIndexReduction() const { return getClass() == OperatorClass::indexReduction; }
  bool isReduction() const { return blascope::isReduction(getClass()); }
};

struct FormulaOperator {
  enum class Precedence { sum, product, postfix, primary };
  Formula::Op op;
  std::string_view spelling;  ///< Empty if the parser does not accept it.
  OperatorClass operatorClass;
  int arity = 1;
  Precedence precedence = Precedence::primary;
};

inline constexpr auto formulaOperators = std::to_array<FormulaOperator>({
    {Formula::Op::symbol, "", OperatorClass::leaf, 0},
    {Formula::Op::number, "", OperatorClass::leaf, 0},
    {Formula::Op::add, "+", OperatorClass::elementwise, 2, FormulaOperator::Precedence::sum},
    {Formula::Op::product, "*", OperatorClass::product, 2, FormulaOperator::Precedence::product},
    {Formula::Op::elementwise, ".*", OperatorClass::elementwise, 2, FormulaOperator::Precedence::product},
    {Formula::Op::solveLeft, "\\", OperatorClass::solve, 2, FormulaOperator::Precedence::product},
    {Formula::Op::solveRight, "/", OperatorClass::solve, 2, FormulaOperator::Precedence::product},
    {Formula::Op::transpose, "^T", OperatorClass::structural, 1, FormulaOperator::Precedence::postfix},
    {Formula::Op::conj, "conj", OperatorClass::elementwise},
    {Formula::Op::real, "real", OperatorClass::realElementwise},
    {Formula::Op::imag, "imag", OperatorClass::realElementwise},
    {Formula::Op::abs, "abs", OperatorClass::realElementwise},
    {Formula::Op::sum, "sum", OperatorClass::reduction},
    {Formula::Op::norm, "norm", OperatorClass::reduction},
    {Formula::Op::diag, "diag", OperatorClass::structural},
    {Formula::Op::argmax, "argmax", OperatorClass::indexReduction},
    {Formula::Op::argmin, "argmin", OperatorClass::indexReduction},
    {Formula::Op::columnMax, "", OperatorClass::structural},  // Each element becomes its column's maximum, for bounds.
    {Formula::Op::reciprocal, "", OperatorClass::elementwise},
    {Formula::Op::divide, "./", OperatorClass::elementwise, 2, FormulaOperator::Precedence::product},
    {Formula::Op::exp, "exp", OperatorClass::function},
    {Formula::Op::log, "log", OperatorClass::function},
    {Formula::Op::sqrt, "sqrt", OperatorClass::function},
    {Formula::Op::tanh, "tanh", OperatorClass::function},
    {Formula::Op::sigmoid, "sigmoid", OperatorClass::function},
    {Formula::Op::relu, "relu", OperatorClass::function},
    {Formula::Op::geluErf, "gelu_erf", OperatorClass::function},
    {Formula::Op::geluTanh, "gelu_tanh", OperatorClass::function},
    {Formula::Op::reluDerivative, "drelu", OperatorClass::function},
    {Formula::Op::geluErfDerivative, "dgelu_erf", OperatorClass::function},
    {Formula::Op::geluTanhDerivative, "dgelu_tanh", OperatorClass::function},
    {Formula::Op::clampInfinity, "", OperatorClass::function},  // For bounds, so that a weight of zero gives zero.
    {Formula::Op::softmax, "softmax", OperatorClass::structural},
    {Formula::Op::rowSum, "rowsum", OperatorClass::rowReduction},  // colsum(X) is rowsum(X^T)^T.
    {Formula::Op::rowMean, "rowmean", OperatorClass::rowReduction},
    {Formula::Op::rowMax, "rowmax", OperatorClass::rowReduction},
    {Formula::Op::max, "max", OperatorClass::reduction},
    {Formula::Op::batchMax, "batchmax", OperatorClass::structural},  // Elementwise, over the batch entries.
    {Formula::Op::identity, "", OperatorClass::structural},          // The identity matrix of the argument's shape.
    {Formula::Op::block, "", OperatorClass::structural, 1, FormulaOperator::Precedence::postfix},
    {Formula::Op::blockScale, "blockscale", OperatorClass::structural, 2},
    {Formula::Op::reluMask, "relumask", OperatorClass::structural},
    {Formula::Op::applyMask, "applymask", OperatorClass::structural, 2},
    {Formula::Op::algorithm, "", OperatorClass::structural},
});
constexpr const FormulaOperator& getOperator(Formula::Op op) { return formulaOperators[static_cast<int>(op)]; }
inline OperatorClass Formula::getClass() const { return getOperator(op).operatorClass; }

/// In blockscale(X, S), one element of S covers this many rows of X, unless S has as many rows as X. Likewise columns.
inline constexpr Index scaleBlockSize = 128;
/// In relumask(X) and applymask(X, M), bit i % 8 of M[i / 8, j] belongs to X[i, j].
inline constexpr Index maskRowsPerByte = 8;

/// The value of an operator of the `function` class.
using RealFunction = double (*)(double);
RealFunction getRealFunction(Formula::Op op);

/// makeNode() for a sum and for a product.
Formula operator+(Formula left, Formula right);
Formula operator*(Formula left, Formula right);

struct Assignment {
  int target = -1;
  Formula value;
};

/// Parses `C = A*B; d = x^T*y`. `names` numbers the symbols. Throws InputError.
std::vector<Assignment> parseAssignments(std::string_view text, const std::vector<std::string>& names);

/// The shape of the value. Throws InputError, with both names and shapes, if they are incompatible.
Shape computeShape(const Formula& formula, std::span<const Shape> shapes, std::span<const std::string> names);

/// "[0:4, :]": the bounds of a `block`.
std::string formatBlockBounds(Range rows, Range cols);
/// Formats `formula` in the syntax that parseAssignments() reads.
std::string formatFormula(const Formula& formula, std::span<const std::string> names);
std::string formatAssignments(const std::vector<Assignment>& assignments, std::span<const std::string> names);

/// Rebuilds a formula with each symbol and number replaced.
Formula replaceLeaves(const Formula& formula, const std::function<Formula(const Formula& leaf)>& replace);
/// Drops each term with a zero factor, as BLAS does: its other factors are never read. Inside another
/// operator, a term stays if `shapes` shows that it determines the shape of its sum.
Formula removeZeroTerms(const Formula& formula, const std::function<bool(int symbol)>& isZero,
                        std::span<const Shape> shapes = {});

/// Calls `visit` on `formula` and all its descendants.
void forEachNode(const Formula& formula, const std::function<void(const Formula&)>& visit);
using NodePredicate = std::function<bool(const Formula&)>;
bool anyNode(const Formula& formula, const NodePredicate& predicate);
bool anyNode(const std::vector<Assignment>& assignments, const NodePredicate& predicate);
/// True if `node` alone is neither a polynomial nor a solve in its arguments: a function, `./`, a maximum or a mask.
bool isNonlinear(const Formula& node);
bool containsSymbol(const Formula& formula, int symbol);

}  // namespace blascope

#include "engine/math/reference/error_propagation.h"

#include <vector>

#include "engine/math/expression/matrix_function.h"

namespace blascope {
namespace {

/// Covers CUDA's intrinsics: __logf is off by 2^-21.4 near 1, and __expf by 2 + 1.2·|x| ulps.
constexpr Index functionRoundingCount = 8;

/// Builds the magnitude of one node from those of its arguments.
class ErrorPropagation {
 public:
  ErrorPropagation(const Formula& formula, std::span<const Shape> shapes, const Formula& value)
      : formula_(formula), shapes_(shapes), value_(value) {}

  Formula makeMagnitude() const {
    const bool readsComponent =
        (formula_.op == Op::real || formula_.op == Op::imag) && formula_.args[0].op == Op::symbol;
    if (formula_.args.empty() || readsComponent) return makeAbs(formula_);
    if (formula_.op == Op::conj || formula_.getClass() == OperatorClass::realElementwise)
      return makeArgumentMagnitude(0);
    if (formula_.isIndexReduction()) return {};
    // A factorization that differs by more is judged by its residual.
    if (isAlgorithm(formula_) && !formula_.function->isMonotone) return makeAbs(value_);
    if (formula_.getClass() == OperatorClass::function) return makeFunctionMagnitude();
    if (formula_.isSolve())
      return countNodeTerms(formula_, shapes_) == 1 ? makeQuotientMagnitude(formula_.op == Op::solveLeft ? 0 : 1)
                                                    : makeSolveMagnitude();
    switch (formula_.op) {
      case Op::divide: return makeQuotientMagnitude(1);
      case Op::softmax: return makeSoftmaxMagnitude();
      case Op::identity: return formula_;
      case Op::reluMask: return makeMaskMagnitude();
      case Op::applyMask: return formula_.withArguments({makeArgumentMagnitude(0), formula_.args[1]});
      default: break;
    }
    // The rest are monotonic in the absolute values of their arguments.
    std::vector<Formula> magnitudes;
    for (int index = 0; index < std::ssize(formula_.args); ++index) magnitudes.push_back(makeArgumentMagnitude(index));
    return formula_.withArguments(std::move(magnitudes));
  }

 private:
  using Op = Formula::Op;

  static Formula makeNumber(double value) { return Formula::fromNumber(value); }
  static Formula makeAbs(Formula value) { return Formula::makeNode(Op::abs, std::move(value)); }
  static Formula multiplyElements(Formula a, Formula b) {
    return Formula::makeNode(Op::elementwise, std::move(a), std::move(b));
  }
  /// The tiny addend makes 0 / 0 zero.
  static Formula divideElements(Formula a, Formula b) {
    return Formula::makeNode(Op::divide, std::move(a), std::move(b) + makeNumber(1e-300));
  }

  Formula makeArgumentMagnitude(int index) const {
    return makeMagnitudeFormula(formula_.args[index], shapes_, formula_.args[index]);
  }
  /// A logit of -inf, as in an attention mask, has weight zero and no error.
  Formula makeLogitMagnitude() const { return Formula::makeNode(Op::clampInfinity, makeArgumentMagnitude(0)); }
  /// The relative error of an argument, in units of u.
  Formula makeConditionNumber(int index) const {
    return divideElements(makeArgumentMagnitude(index), makeAbs(formula_.args[index]));
  }

  /// Where the slope is bounded, its maximum is used. Elsewhere it is twice the slope at the argument, which holds
  /// while the argument's error is under 1 for exp, and under half of the argument for log.
  Formula makeFunctionMagnitude() const {
    switch (formula_.op) {
      case Op::exp: return multiplyElements(value_, makeNumber(2) * makeLogitMagnitude() + makeNumber(1));
      case Op::log: return makeAbs(value_) + makeNumber(2) * makeConditionNumber(0);
      case Op::sqrt: return divideElements(makeArgumentMagnitude(0), value_);  // |√a - √b| ≤ |a - b| / √a
      case Op::relu: return makeArgumentMagnitude(0);
      case Op::geluErf:
      case Op::geluTanh: return makeNumber(1.13) * makeArgumentMagnitude(0);
      case Op::sigmoid: return makeNumber(0.25) * makeArgumentMagnitude(0) + makeNumber(1);
      // The step may flip if the argument's error reaches the argument.
      case Op::reluDerivative: return makeConditionNumber(0);
      // tanh and the derivatives of GELU. Their usual implementations cancel, so part of the error is absolute.
      default: return makeArgumentMagnitude(0) + makeNumber(1.13);
    }
  }

  /// At least 255 for a byte that rounding may change, since it has the sign of a value near zero, and for a last byte
  /// with unused bits, which cublasLt leaves undefined. It is 0 for any other byte.
  Formula makeMaskMagnitude() const {
    constexpr double maxRelativeRounding = 0x1p-9;
    const Formula size = makeAbs(formula_.args[0]);
    const Formula nearZero = Formula::makeNode(
        Op::reluMask, makeNumber(maxRelativeRounding) * makeArgumentMagnitude(0) + makeNumber(-1) * size);
    return makeNumber(255) * (makeAbs(nearZero) + makeAbs(Formula::makeNode(Op::reluMask, size) + makeNumber(1)));
  }

  /// δ(a / b) = (δa - (a / b)·δb) / b. The factor 2 holds while δb is under half of b.
  Formula makeQuotientMagnitude(int divisor) const {
    const Formula& denominator = formula_.args[divisor];
    Formula numerator = makeArgumentMagnitude(1 - divisor);
    if (denominator.op != Op::symbol)
      numerator =
          std::move(numerator) + makeNumber(2) * multiplyElements(makeAbs(value_), makeArgumentMagnitude(divisor));
    return divideElements(std::move(numerator), makeAbs(denominator));
  }

  /// δp[i] = p[i]·(δx[i] - Σ p[j]·δx[j]), doubled as for exp.
  Formula makeSoftmaxMagnitude() const {
    // Stored logits are exact, so only the few roundings in exp scale with them, not those of the row's sum.
    const Formula& logits = formula_.args[0];
    const bool isScaled = logits.op == Op::product && logits.args[0].isNumber();
    const double weight = (isScaled ? logits.args[1] : logits).op == Op::symbol
                              ? functionRoundingCount / static_cast<double>(countNodeTerms(formula_, shapes_))
                              : 2;
    const Formula errors = makeLogitMagnitude();
    Formula meanErrors = Formula::makeNode(Op::rowSum, multiplyElements(value_, errors));
    return multiplyElements(value_, makeNumber(weight) * (errors + std::move(meanErrors)) + makeNumber(1));
  }

  /// Errors propagate along a solution. This bound holds for a well-conditioned matrix; others are checked by their
  /// residual.
  Formula makeSolveMagnitude() const {
    constexpr double conditionNumber = 16;
    const auto transposeIfRightSolve = [&](Formula value) {
      return formula_.op == Op::solveLeft ? value : Formula::makeNode(Op::transpose, std::move(value));
    };
    return makeNumber(conditionNumber) *
           transposeIfRightSolve(Formula::makeNode(Op::columnMax, transposeIfRightSolve(makeAbs(value_))));
  }

  const Formula& formula_;
  std::span<const Shape> shapes_;
  const Formula& value_;
};

}  // namespace

Index countNodeTerms(const Formula& formula, std::span<const Shape> shapes) {
  using Op = Formula::Op;
  const auto getShape = [&](int index) { return computeShape(formula.args[index], shapes, {}); };
  if (formula.op == Op::max || formula.op == Op::rowMax || formula.op == Op::relu) return 0;
  if (isAlgorithm(formula)) return getShape(0).rows + functionRoundingCount;
  if (formula.op == Op::softmax) return getShape(0).cols + functionRoundingCount;
  if (formula.op == Op::divide) return 4;  // __fdividef is off by 2 ulps.
  switch (formula.getClass()) {
    case OperatorClass::function: return functionRoundingCount;
    case OperatorClass::rowReduction: return getShape(0).cols;
    case OperatorClass::reduction: return getShape(0).rows * getShape(0).cols;
    case OperatorClass::product: return getShape(1).isScalar() ? 1 : getShape(0).cols;
    case OperatorClass::solve: return getShape(formula.op == Op::solveLeft ? 0 : 1).cols;
    default: return formula.args.size() == 2 ? 1 : 0;
  }
}

Formula makeMagnitudeFormula(const Formula& formula, std::span<const Shape> shapes, const Formula& valueFormula) {
  return ErrorPropagation(formula, shapes, valueFormula).makeMagnitude();
}

}  // namespace blascope

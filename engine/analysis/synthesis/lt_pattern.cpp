#include "engine/analysis/synthesis/lt_pattern.h"

#include <algorithm>

namespace blascope {
namespace {

class PatternFinder {
 public:
  using Op = Formula::Op;
  using Terms = std::vector<LinearTerm>;

  explicit PatternFinder(const ResolvedCase& resolved) : resolved_(resolved), shapes_(resolved.getShapes()) {}

  std::optional<LtPattern> findPattern(const Formula& formula, bool isTransposed) const {
    if (const Terms terms = expand(formula, isTransposed); !terms.empty()) return LtPattern{.terms = terms};
    switch (formula.op) {
      case Op::transpose: return findPattern(formula.args[0], !isTransposed);
      case Op::product: return findScaledPattern(formula, isTransposed);
      case Op::relu: return makeActivation(cublas::reluBit, formula.args[0], {}, isTransposed);
      case Op::geluTanh: return makeActivation(cublas::geluBit, formula.args[0], {}, isTransposed);
      case Op::elementwise: return findGradient(formula, isTransposed);
      case Op::applyMask:
        if (const auto mask = findUse(formula.args[1], false); mask && !isTransposed)
          return makeActivation(cublas::reluGradientBit, formula.args[0], *mask, false);
        return std::nullopt;
      default: return std::nullopt;
    }
  }

 private:
  static constexpr std::size_t maxTermCount = 3;

  std::optional<LtPattern> makeActivation(int bit, const Formula& input, OperandUse aux, bool isTransposed) const {
    const Terms terms = expand(input, isTransposed);
    return terms.empty() ? std::nullopt : std::optional(LtPattern{{}, bit, aux, terms});
  }

  std::optional<LtPattern> findScaledPattern(const Formula& product, bool isTransposed) const {
    for (const int side : {0, 1}) {
      const Terms scale = expand(product.args[side], false);
      if (scale.size() != 1 || !scale[0].chain.empty()) continue;
      std::optional<LtPattern> pattern = findPattern(product.args[1 - side], isTransposed);
      if (pattern) pattern->outerScale = multiply({pattern->outerScale}, scale)[0];
      return pattern;
    }
    return std::nullopt;
  }

  std::optional<LtPattern> findGradient(const Formula& product, bool isTransposed) const {
    for (const int side : {0, 1}) {
      const Formula& derivative = product.args[side];
      if (derivative.op == Op::reluDerivative)
        return makeActivation(cublas::reluGradientBit, product.args[1 - side], {}, isTransposed);
      if (derivative.op != Op::geluTanhDerivative) continue;
      if (const auto input = findUse(derivative.args[0], isTransposed))
        return makeActivation(cublas::geluGradientBit, product.args[1 - side], *input, isTransposed);
    }
    return std::nullopt;
  }

  /// Empty unless `formula` is one operand, possibly transposed.
  std::optional<OperandUse> findUse(const Formula& formula, bool isTransposed) const {
    if (formula.op == Op::transpose) return findUse(formula.args[0], !isTransposed);
    return formula.op == Op::symbol ? std::optional(OperandUse{formula.symbol, isTransposed}) : std::nullopt;
  }

  static Terms multiply(const Terms& left, const Terms& right) {
    Terms products;
    for (const LinearTerm& first : left)
      for (const LinearTerm& second : right) {
        LinearTerm& product = products.emplace_back(first);
        product.coefficient *= second.coefficient;
        product.scalars.append_range(second.scalars);
        std::ranges::sort(product.scalars);
        product.chain.append_range(second.chain);
      }
    return products.size() > maxTermCount ? Terms() : products;
  }

  /// A vector that is broadcast becomes a diagonal factor.
  Terms multiplyElementwise(const Formula& formula, bool isTransposed) const {
    const Shape shape = computeShape(formula, shapes_, resolved_.names);
    for (const int side : {0, 1}) {
      const Shape scaleShape = computeShape(formula.args[side], shapes_, resolved_.names);
      Terms scale = expand(formula.args[side], isTransposed);
      if (scale.size() != 1 || scale[0].chain.size() > 1 || (scaleShape.rows > 1 && scaleShape.cols > 1)) continue;
      const Shape valueShape = computeShape(formula.args[1 - side], shapes_, resolved_.names);
      if (valueShape.rows != shape.rows || valueShape.cols != shape.cols) continue;
      const Terms values = expand(formula.args[1 - side], isTransposed);
      if (!scale[0].chain.empty()) scale[0].chain[0] = {.operand = scale[0].chain[0].operand, .isDiagonal = true};
      const bool scalesRows = (scaleShape.rows == shape.rows && scaleShape.cols == 1) != isTransposed;
      return scalesRows ? multiply(scale, values) : multiply(values, scale);
    }
    return {};
  }

  /// No terms if `formula` is not a short sum of products.
  Terms expand(const Formula& formula, bool isTransposed) const {
    const auto expandArgument = [&](int index) { return expand(formula.args[index], isTransposed); };
    switch (formula.op) {
      case Op::number: return {{formula.value}};
      case Op::symbol:
        if (resolved_.operands[formula.symbol].rank == 0) return {{.scalars = {formula.symbol}}};
        return {{.chain = {{formula.symbol, isTransposed}}}};
      case Op::transpose: return expand(formula.args[0], !isTransposed);
      case Op::product: return multiply(expandArgument(isTransposed ? 1 : 0), expandArgument(isTransposed ? 0 : 1));
      case Op::elementwise: return multiplyElementwise(formula, isTransposed);
      case Op::add: {
        Terms terms = expandArgument(0);
        const Terms others = expandArgument(1);
        if (terms.empty() || others.empty() || terms.size() + others.size() > maxTermCount) return {};
        terms.append_range(others);
        return terms;
      }
      default: return expandFactor(formula, isTransposed);
    }
  }

  Terms expandFactor(const Formula& formula, bool isTransposed) const {
    std::optional<OperandUse> use = formula.args.empty() ? std::nullopt : findUse(formula.args[0], isTransposed);
    if (!use || resolved_.operands[use->operand].rank == 0) return {};
    if (formula.op == Op::conj) {
      use->isConjugated = isComplex(resolved_.operands[use->operand].view.type);
    } else if (formula.op == Op::diag && shapes_[use->operand].cols == 1) {
      use = {.operand = use->operand, .isDiagonal = true};
    } else if (const auto scales =
                   formula.op == Op::blockScale ? findUse(formula.args[1], isTransposed) : std::nullopt) {
      use->blockScales = scales->operand, use->areScalesTransposed = scales->isTransposed;
    } else {
      return {};
    }
    return {{.chain = {*use}}};
  }

  const ResolvedCase& resolved_;
  std::vector<Shape> shapes_;
};

}  // namespace

std::optional<LtPattern> findLtPattern(const ResolvedCase& resolved, const Formula& formula, bool isTransposed) {
  std::optional<LtPattern> pattern = PatternFinder(resolved).findPattern(formula, isTransposed);
  if (pattern) std::erase_if(pattern->terms, [](const LinearTerm& term) { return term.coefficient == 0.0; });
  return pattern;
}

Shape getShape(const ResolvedCase& resolved, const OperandUse& use) {
  const Shape& shape = resolved.operands[use.operand].view.shape;
  return use.isTransposed ? shape.getTransposed() : shape;
}

}  // namespace blascope

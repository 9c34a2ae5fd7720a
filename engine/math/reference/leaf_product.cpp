#include "engine/math/reference/leaf_product.h"

#include <algorithm>

namespace blascope {
namespace {

void collectProductFactors(const Formula& formula, std::vector<const Formula*>& factors) {
  if (formula.op != Formula::Op::product) return factors.push_back(&formula);
  for (const Formula& arg : formula.args) collectProductFactors(arg, factors);
}

View normalizeView(View view) {
  if (view.shape.rows == 1) view.rowStride = 0;
  if (view.shape.cols == 1) view.colStride = 0;
  if (view.shape.batch == 1) view.batchStride = 0;
  if (view.batchStride == 0) view.shape.batch = 1;
  if (view.packing == Packing::none) view.stored = view.stored.intersect(view.shape);
  if (!isComplex(view.type)) view.conjugated = false;
  return view;
}

}  // namespace

View OrientedSymbol::orientView(View view) const {
  view.conjugated ^= isConjugated;
  return isTransposed ? view.getTransposed() : view;
}

std::optional<OrientedSymbol> matchOrientedSymbol(const Formula& formula) {
  if (formula.op == Formula::Op::symbol) return OrientedSymbol{formula.symbol};
  if (formula.op != Formula::Op::transpose && formula.op != Formula::Op::conj) return std::nullopt;
  std::optional<OrientedSymbol> oriented = matchOrientedSymbol(formula.args[0]);
  if (oriented) (formula.op == Formula::Op::conj ? oriented->isConjugated : oriented->isTransposed) ^= true;
  return oriented;
}

std::optional<LeafProduct> matchLeafProduct(const Formula& formula, std::span<const Shape> shapes) {
  std::vector<const Formula*> factors;
  collectProductFactors(formula, factors);
  if (factors.size() < 2) return std::nullopt;
  Formula scale = Formula::fromNumber(1);
  std::vector<OrientedSymbol> matrices;
  for (const Formula* factor : factors) {
    if (computeShape(*factor, shapes, {}).isScalar())
      scale = std::move(scale) * *factor;
    else if (const auto oriented = matchOrientedSymbol(*factor))
      matrices.push_back(*oriented);
    else
      return std::nullopt;
  }
  if (matrices.size() != 2) return std::nullopt;
  return LeafProduct{std::move(scale), matrices[0], matrices[1]};
}

bool isElementwiseNode(const Formula& formula, std::span<const Shape> shapes) {
  const auto isScalar = [&](const Formula& arg) { return computeShape(arg, shapes, {}).isScalar(); };
  if (formula.op == Formula::Op::product) return std::ranges::any_of(formula.args, isScalar);
  if (formula.isSolve()) return isScalar(formula.args[formula.op == Formula::Op::solveLeft ? 0 : 1]);
  return formula.getClass() >= OperatorClass::elementwise && formula.getClass() <= OperatorClass::function;
}

bool areViewsEquivalent(const View& a, const View& b) { return normalizeView(a) == normalizeView(b); }

}  // namespace blascope

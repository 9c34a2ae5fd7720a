#include "engine/math/reference/product_cache.h"

#include <algorithm>

#include "engine/core/base/transform.h"
#include "engine/math/reference/leaf_product.h"

namespace blascope {
namespace {

bool isSameMatrix(const Matrix& a, const Matrix& b) { return a.bytes == b.bytes && areViewsEquivalent(a.view, b.view); }

}  // namespace

std::optional<Matrix> ProductCache::findProduct(const Matrix& left, const Matrix& right, const Shape& shape,
                                                Band band) const {
  band = band.intersect(shape);
  for (const Entry& stored : entries_)
    for (const Entry& entry :
         {stored, Entry{stored.right.getTransposed(), stored.left.getTransposed(), stored.value.getTransposed()}})
      if (isSameMatrix(entry.left, left) && isSameMatrix(entry.right, right) && entry.value.getShape() == shape &&
          band.intersect(entry.value.view.stored) == band)
        return entry.value;
  return std::nullopt;
}

Formula ProductCache::substituteProducts(const Formula& formula, std::vector<Matrix>& symbols, const View& target,
                                         const TaskContext& task, const Evaluator& evaluate) {
  constexpr std::size_t maxEntryCount = 2;
  const std::vector<Shape> shapes = transformToVector(symbols, &Matrix::getShape);
  const auto product = matchLeafProduct(formula, shapes);
  if (!product) {
    Formula substituted = formula;
    if (isElementwiseNode(formula, shapes))
      for (Formula& arg : substituted.args) arg = substituteProducts(arg, symbols, target, task, evaluate);
    return substituted;
  }
  const auto getFactor = [&](const OrientedSymbol& factor) {
    return Matrix{symbols[factor.symbol].bytes, factor.orientView(symbols[factor.symbol].view)};
  };
  const std::array factors{getFactor(product->left), getFactor(product->right)};
  const auto& [left, right] = factors;
  const auto isSource = [&](const Matrix& factor) { return std::ranges::contains(sources_, factor.bytes); };
  if (left.getShape().cols < minTermCount || !std::ranges::all_of(factors, isSource)) return formula;

  const Formula bareProduct = Formula::fromSymbol(0) * Formula::fromSymbol(1);
  const Shape shape = computeShape(bareProduct, std::array{left.getShape(), right.getShape()}, {});
  const Band band = shape == target.shape ? target.stored : Band{};
  std::optional<Matrix> value = findProduct(left, right, shape, band);
  if (!value) {
    if (entries_.size() == maxEntryCount) entries_.pop_front();
    const Expression expression(bareProduct, factors, task);
    value = evaluate ? evaluate(expression, shape, band) : expression.toMatrix(shape, task, band);
    entries_.push_back({left, right, *value});
    ++computedCount_;
  }
  symbols.push_back(*value);
  return product->scale * Formula::fromSymbol(static_cast<int>(symbols.size()) - 1);
}

}  // namespace blascope

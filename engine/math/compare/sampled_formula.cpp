#include "engine/math/compare/sampled_formula.h"

#include <algorithm>

#include "engine/core/base/transform.h"
#include "engine/math/reference/leaf_product.h"

namespace blascope {
namespace {

class TermExtractor {
 public:
  TermExtractor(std::span<const BufferView> symbols, Index batchIndex)
      : symbols_(symbols),
        shapes_(transformToVector(symbols, [](const BufferView& symbol) { return symbol.view.shape; })),
        batchIndex_(batchIndex) {}

  std::optional<Formula> extractTerms(const Formula& formula) {
    if (formula.isNumber()) return formula;
    if (const auto array = matchOrientedSymbol(formula)) return addTerm({getBatchEntry(*array)});
    if (const auto product = matchLeafProduct(formula, shapes_))
      return extractTerms(product->scale).transform([&](Formula scale) {
        return std::move(scale) * addTerm({getBatchEntry(product->left), getBatchEntry(product->right)});
      });
    if (!isElementwiseNode(formula, shapes_)) return std::nullopt;
    Formula function = formula;
    for (Formula& arg : function.args) {
      std::optional<Formula> extracted = extractTerms(arg);
      if (!extracted) return std::nullopt;
      arg = *std::move(extracted);
    }
    return function;
  }

  std::vector<SampledFormula::Term> takeTerms() { return std::move(terms_); }

 private:
  BufferView getBatchEntry(const OrientedSymbol& oriented) const {
    View view = oriented.orientView(symbols_[oriented.symbol].view);
    if (view.shape.batch > 1) view.origin += batchIndex_ * view.batchStride * getElementSize(view.type);
    view.shape.batch = 1;
    return {symbols_[oriented.symbol].buffer, view};
  }

  Formula addTerm(SampledFormula::Term term) {
    terms_.push_back(std::move(term));
    return Formula::fromSymbol(static_cast<int>(terms_.size()) - 1);
  }

  std::span<const BufferView> symbols_;
  std::vector<Shape> shapes_;
  Index batchIndex_;
  std::vector<SampledFormula::Term> terms_;
};

/// True for a sum of scaled terms and elementwise products of two arrays, all of `shape`.
bool isLinearCombination(const Formula& function, const std::vector<SampledFormula::Term>& terms, const Shape& shape) {
  const auto isLinear = [&](const Formula& arg) { return isLinearCombination(arg, terms, shape); };
  const auto isArray = [&](const Formula& arg) {
    return arg.symbol >= 0 && terms[arg.symbol].size() == 1 && isLinear(arg);
  };
  switch (function.op) {
    case Formula::Op::symbol:
      return getTermShape(terms[function.symbol]) == shape &&
             std::ranges::all_of(terms[function.symbol], &BufferView::isDense);
    case Formula::Op::add: return std::ranges::all_of(function.args, isLinear);
    case Formula::Op::product: return function.args[0].isNumber() && isLinear(function.args[1]);
    case Formula::Op::elementwise: return std::ranges::all_of(function.args, isArray);
    default: return false;
  }
}

}  // namespace

Shape getTermShape(const SampledFormula::Term& term) {
  return {1, term.front().view.shape.rows, term.back().view.shape.cols};
}

SampledFormula SampledFormula::getTransposed() const {
  SampledFormula transposed = *this;
  for (Term& term : transposed.terms) {
    std::ranges::reverse(term);
    for (BufferView& factor : term) factor = factor.getTransposed();
  }
  return transposed;
}

bool SampledFormula::hasChecksums() const {
  return !terms.empty() && isLinearCombination(function, terms, getTermShape(terms[0]));
}

std::optional<SampledFormula> makeSampledFormula(const Formula& formula, std::span<const BufferView> symbols,
                                                 Index batchIndex) {
  TermExtractor extractor(symbols, batchIndex);
  std::optional<Formula> function = extractor.extractTerms(formula);
  if (!function) return std::nullopt;
  return SampledFormula{*std::move(function), extractor.takeTerms()};
}

}  // namespace blascope

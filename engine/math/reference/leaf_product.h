#pragma once

#include <optional>

#include "engine/math/expression/formula.h"

// Recognises the parts of a formula that read whole arrays in place.
namespace blascope {

/// A symbol under any transposes and conjugations.
struct OrientedSymbol {
  int symbol = -1;
  bool isTransposed = false, isConjugated = false;

  /// `view` is that of the symbol.
  View orientView(View view) const;
};
std::optional<OrientedSymbol> matchOrientedSymbol(const Formula& formula);

/// scale·left·right, where only `scale` is a scalar.
struct LeafProduct {
  Formula scale;
  OrientedSymbol left, right;
};
std::optional<LeafProduct> matchLeafProduct(const Formula& formula, std::span<const Shape> shapes);

/// True if each element of `formula` depends only on the elements of its arguments at the same index.
bool isElementwiseNode(const Formula& formula, std::span<const Shape> shapes);

/// True if the views give equal values over the same bytes, though strides that they do not use may differ.
bool areViewsEquivalent(const View& a, const View& b);

}  // namespace blascope

#pragma once

#include <optional>
#include <vector>

#include "engine/math/expression/formula.h"

namespace blascope {

/// A view of one buffer of an ArrayReader.
struct BufferView {
  int buffer = -1;
  View view;

  BufferView getTransposed() const { return {buffer, view.getTransposed()}; }
  /// True if the strides alone give every element.
  bool isDense() const { return view.isFullyStored() && view.packing == Packing::none && view.mirror == Mirror::none; }
};

/// One batch entry of a formula, in a form whose elements can be computed singly: an elementwise function of terms.
struct SampledFormula {
  /// An array, or the factors of a matrix product.
  using Term = std::vector<BufferView>;

  Formula function;  ///< Its symbols index `terms`.
  std::vector<Term> terms;

  SampledFormula getTransposed() const;
  /// True if a weighted sum of a row takes only products of a matrix and a vector.
  bool hasChecksums() const;
};

/// Empty if `formula` has any other structure, such as a solve or a product of three matrices.
std::optional<SampledFormula> makeSampledFormula(const Formula& formula, std::span<const BufferView> symbols,
                                                 Index batchIndex);

/// The shape of one batch entry of `term`.
Shape getTermShape(const SampledFormula::Term& term);

}  // namespace blascope

#pragma once

#include <span>

#include "engine/analysis/check/checker.h"

// Requirements for any device: a correct call matches, and a nearly correct one does not.
namespace blascope {

/// One way to multiply matrices.
struct Precision {
  std::string_view label, input, output;
  std::string_view compute;  ///< The suffix of CUBLAS_COMPUTE_, or else a routine name.
};
std::span<const Precision> getPrecisions();

/// The fills of two factors.
struct FillPair {
  std::string_view left, right;
};
std::span<const FillPair> getFillPairs();

/// C = A*B, by a call that omits the last `droppedTermCount` terms.
Case makeAccuracyCase(const Precision& precision, const FillPair& fills, const Shape& output, Index k,
                      Index droppedTermCount = 0);

void expectProductsMatch(Device& device, const Shape& output, Index k);
/// Dot products, sums, norms and gemv, of `length` terms.
void expectLongSumsMatch(Device& device, Index length);
/// Every family in every type, with derived code and sizes near `size`.
void expectRoutinesMatch(Device& device, Index size);
void expectDroppedTermIsMismatch(Device& device);

}  // namespace blascope

#pragma once

#include <map>

#include "engine/core/matrix/matrix.h"
#include "tests/support/random_generator.h"

namespace blascope {

/// A view of any kind, and its stored elements' addresses, computed from the definition of its storage.
struct RandomView {
  View view;
  std::map<ElementIndex, Index> addresses;
  Index bytes = 0;  ///< The buffer size that the view needs.
};

/// Elements share addresses only if `mayOverlap`.
RandomView makeRandomView(RandomGenerator& rng, ElementType type, Shape shape, bool mayOverlap = false);

/// Small integers in the stored elements, and NaN between them.
Matrix fillRandomMatrix(RandomGenerator& rng, const RandomView& layout);

}  // namespace blascope

#pragma once

#include <vector>

#include "engine/analysis/check/check_result.h"
#include "engine/math/compare/complex_part.h"

namespace blascope {

/// A region of a matrix downsampled to screen size. The cost is proportional to pixels, not elements.
struct DownsampledMatrix {
  struct Pixel {
    float reference = 0, result = 0;  ///< The requested part, for complex types.
    ElementStatus status = element_status::match;
  };
  Rect region;
  Index rows = 0, cols = 0;   ///< At most the region's size, so a pixel covers one or more elements.
  std::vector<Pixel> pixels;  ///< Row-major.
};

/// Each pixel shows the worst element of its block. Thread-safe.
DownsampledMatrix downsampleMatrix(const Comparison& comparison, const Rect& region, Index maxRows, Index maxCols,
                                   ComplexPart part = ComplexPart::modulus);
/// Downsamples one matrix, whose values are stored in `reference`.
DownsampledMatrix downsampleMatrix(const Matrix& matrix, const Rect& region, Index maxRows, Index maxCols,
                                   ComplexPart part = ComplexPart::modulus);

}  // namespace blascope

#pragma once

#include "engine/math/compare/array_reader.h"
#include "engine/math/compare/comparison.h"

// Compares a region of two formulas at one element for each block of a screen-sized grid. It decides no verdict.
namespace blascope {

struct SampleRequest {
  static constexpr Index maxGridExtent = 256;

  SampledFormula expected, actual;
  Rect region;  ///< Not empty. Its batch index is that of the formulas.
  /// Optional, and equal in value to `expected`. If it has checksums, each block is sampled at the row and the column
  /// whose checksums differ most from those of `actual`, which meet at an isolated wrong element. Otherwise a block's
  /// first element is sampled.
  SampledFormula checksummed;
  bool isComplex = false;

  bool usesChecksums() const;
  /// The layout of the samples. Its three batch entries are `expected`, `actual` and the magnitude of `expected`.
  View getSampleView() const;
  Index getSampleBytes() const { return getSampleView().getExtent().end; }
};

/// Writes the samples to `output`, which holds getSampleBytes().
void sampleFormulas(const SampleRequest& request, ArrayReader& reader, std::span<std::byte> output,
                    const TaskContext& task);

/// Compares `samples`, after rounding the actual values to `resultType`. `rules.rounding` is not yet bound.
Comparison compareSamples(const Matrix& samples, ElementType resultType, CompareRules rules, const TaskContext& task);

}  // namespace blascope

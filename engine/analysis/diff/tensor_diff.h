#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/analysis/check/check_result.h"
#include "engine/analysis/diff/pattern.h"
#include "engine/analysis/diff/scan.h"

namespace blascope {

/// An element matches if |actual - expected| <= absolute + relative·|expected|.
struct FixedTolerance {
  double relative = 0, absolute = 0;
};

struct DiffOptions {
  std::optional<FixedTolerance> tolerance;  ///< If empty, the types and the data determine the tolerance.
  ExtraRounding extraRounding;
};

struct ElementDifference {
  Extents index;
  std::string actualText, expectedText;
  Complex actual, expected;
  double difference = 0, tolerance = 0;
  bool isMismatch = false;
};

ElementDifference describeDifference(const DiffScan& scan, Index flatIndex);

struct TensorDiff {
  Tensor actual, expected;
  Verdict verdict = Verdict::match;  ///< `match`, `inaccurate` or `mismatch`.
  std::string summary;               ///< One sentence: "Mismatch in 256 of 2,048 elements."
  std::vector<Pattern> findings;     ///< The cause first. Not empty unless the verdict is `match`.
  /// The elementwise comparison that decided the verdict. Null if the shapes differ or have no elements.
  std::shared_ptr<const DiffScan> scan;
  std::vector<ElementDifference> worstElements;  ///< Worst first. Empty if the tensors are equal.
};

/// Decides whether two tensors differ by more than rounding, and names the pattern of the difference. Throws
/// InputError for an invalid tolerance, and Cancelled.
TensorDiff diffTensors(const Tensor& actual, const Tensor& expected, const DiffOptions& options = {},
                       const TaskContext& task = {});

}  // namespace blascope

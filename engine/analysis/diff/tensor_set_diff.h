#pragma once

#include "engine/analysis/diff/tensor_diff.h"
#include "engine/core/matrix_io/named_tensor.h"

namespace blascope {

struct TensorVerdict {
  std::string name;
  Verdict verdict = Verdict::match;
  std::string summary;
};

/// The comparison of two sets of tensors, such as those of two files.
struct TensorSetDiff {
  Verdict verdict = Verdict::match;     ///< The worst of all.
  std::vector<TensorVerdict> tensors;   ///< In the order of expected. Not empty.
  std::vector<std::string> extraNames;  ///< Of the tensors that only actual has, which do not affect the verdict.
  std::size_t reportedIndex = 0;        ///< In `tensors`: the first that diverges, or else the first.
  TensorDiff reported;
  bool isReportedMissing = false;  ///< Actual lacks the tensor, so `reported` has only a verdict and a finding.

  /// One or two sentences.
  std::string formatSummary() const;
};

/// Pairs the tensors by name, and holds at most two pairs in memory. A set's only tensor needs no matching name. If
/// `name` is not empty, only that pair is compared. Throws InputError and Cancelled.
TensorSetDiff diffTensorSets(std::vector<TensorEntry> actual, std::vector<TensorEntry> expected,
                             const std::string& name, const std::optional<FixedTolerance>& tolerance,
                             const TaskContext& task = {});

}  // namespace blascope

#pragma once

#include "engine/analysis/diagnose/kernel_dataflow.h"
#include "engine/analysis/diagnose/storage_edits.h"

namespace blascope {

struct KernelRepair {
  Fix fix;
  /// The error in the launch, or the wrong index in the source. Empty if the other findings explain the fix.
  std::optional<Finding> cause;
};

/// The required edits, plus those that change operand types to the kernels' parameter types.
std::vector<StorageEdit> listKernelStorageEdits(const CheckResult& outcome);

/// Tries changes of the storage and of one launch, then of the source, and returns the first that runs and matches.
std::optional<KernelRepair> repairKernelCase(const CheckResult& outcome, const KernelOutline& outline,
                                             const std::optional<InputComparison>& inputs, Checker& checker,
                                             const TaskContext& task);

/// True if there is no fault, on the probe data either, and some values were compared.
bool isConvincingMatch(const CheckResult& result);
/// Fix::proof, for such a result.
std::string formatKernelProof(const CheckResult& result);

}  // namespace blascope

#pragma once

#include "engine/analysis/check/checker.h"
#include "engine/analysis/diagnose/finding.h"

namespace blascope {

/// The lines of a kernel's source that a fix replaces.
struct KernelChange {
  int line = 0;               ///< The first of them. Inserted lines go before it.
  std::string before, after;  ///< Without their common indentation. `before` is empty for an insertion.
};

/// A repair that has been run and has matched.
struct Fix {
  Case repaired;              ///< The repaired case, with explicit code.
  std::string before, after;  ///< The complete code.
  std::string summary;        ///< "Exchange A with B, and m with n."
  std::vector<std::string> storageChanges;
  std::string proof;  ///< The device and sizes it was run with.
  bool hasOneChangePerCall = false;
  bool isOneStorageChange = false;           ///< Then `summary` repeats `storageChanges[0]`.
  std::optional<KernelChange> kernelChange;  ///< `repaired.kernel` has the complete source.

  /// The storage changes that `summary` does not repeat.
  std::span<const std::string> getStorageDetails() const {
    return std::span(storageChanges).subspan(isOneStorageChange ? 1 : 0);
  }
};

/// An interpretation of the buffers that reproduces the observed values.
struct LayoutHypothesis {
  std::string description;
  std::string formula;
};

struct Diagnosis {
  std::string headline;           ///< The verdict, its cause and its fix.
  std::vector<Finding> findings;  ///< Ordered root cause first.
  std::string computedFormula;    ///< "C = B·A", if the code computes a different formula that can be identified.
  std::optional<Fix> fix;
  std::string noFixReason;          ///< Why there is no fix, for a verdict other than match.
  std::string roundingNote;         ///< "It differs by 2.5e-4 of the result's norm, as TF32 does."
  std::optional<Case> failingCase;  ///< For a weak test: the smallest case that fails.
  std::string observedNote;         ///< What explains the observed values, if the case has any.
  std::vector<LayoutHypothesis> hypotheses;
  std::string conditionalFault;  ///< For `consistent`: the fault that holds if the assumed values are correct.
};

using DiagnosisPtr = std::shared_ptr<const Diagnosis>;

/// `checker` must have produced `outcome`; a fix is verified on its device. Throws Cancelled.
Diagnosis diagnose(const CheckResult& outcome, const Checker& checker, const TaskContext& task = {});

/// The case after "Apply fix". If its code was derived and can be derived again, it stays derived.
Case applyFix(const Case& source, const Fix& fix);

}  // namespace blascope

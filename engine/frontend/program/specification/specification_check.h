#pragma once

#include "engine/analysis/check/check_result.h"
#include "engine/frontend/program/specification/specification.h"

namespace blascope::program {

struct SpecificationResult {
  Verdict verdict = Verdict::consistent;
  std::string formula, summary;
  std::vector<capture::RunFinding> findings;
  std::optional<capture::RunFix> fix;
  Index resultBytes = 0;  ///< Of the stored elements of the smallest assigned operand.
};

/// The results of the formula's assignments that the run gave. An entry has no bytes if it was not recorded.
std::vector<Matrix> loadActualResults(const RecordedRun& recorded, const Slice& slice,
                                      const Specification& specification, const BoundFormula& formula);

/// Compares the run's results with `specification`. A mismatch is diagnosed as a case on `device`, if a case
/// reproduces it. Throws InputError if the shapes do not fit the formula, and Cancelled.
SpecificationResult checkSpecification(const RecordedRun& recorded, const Slice& slice,
                                       const Specification& specification, Device& device, const TaskContext& task);

/// A finding at the last step of `slice`, or else at its end.
capture::RunFinding makeSliceFinding(const RecordedRun& recorded, const Slice& slice, std::string_view kind,
                                     std::string message);
/// "C = A*B with row-major matrices"
std::string describeSpecification(const Specification& specification);

}  // namespace blascope::program

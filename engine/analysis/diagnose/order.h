#pragma once

#include "engine/analysis/diagnose/repair.h"

namespace blascope {

struct OrderError {
  Finding finding;
  std::string accessDescription;  ///< "A and B read column-major", if nothing else differs from the expected formula.
};

/// Detects code that would match if row-major operands were column-major, or vice versa. `repair` may be null.
std::optional<OrderError> findOrderError(const CheckResult& outcome, const Repair* repair,
                                         CandidateEvaluator& evaluator);

}  // namespace blascope

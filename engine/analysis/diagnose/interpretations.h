#pragma once

#include "engine/analysis/check/checker.h"

namespace blascope {

/// One choice of values for the entries of Case::assumed.
struct Interpretation {
  std::string label;            ///< "row-major"; empty if no order is assumed.
  std::string computedFormula;  ///< In the syntax of `mean`; empty if no formula describes the code.
  bool hasFault = false;
  Case confirmed;  ///< The case with these values stated, and with the original's fills and values.
};

/// The layouts that the calls imply for each assumed order: all row-major, all column-major, and one mixed
/// choice if only that has no fault. `outcome` is that of the case as written.
std::vector<Interpretation> findInterpretations(const CheckResult& outcome, const Checker& checker,
                                                const TaskContext& task);

/// What the code computes: "row-major: C = B·A".
std::string formatInterpretation(const Interpretation& interpretation);
/// Formats the specification that the user would confirm: "row-major: C = A·B".
std::string formatChoice(const Interpretation& interpretation);

/// The case that results when the user confirms `interpretation`. Its memory holds the bytes of `original`.
Case confirmInterpretation(const ResolvedCase& original, const Interpretation& interpretation);

}  // namespace blascope

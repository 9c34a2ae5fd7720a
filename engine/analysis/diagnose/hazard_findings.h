#pragma once

#include "engine/analysis/diagnose/diagnosis.h"

// Findings from a program's access analysis and results alone, without a corrected call to compare with.
namespace blascope {

/// Overflows, faults and type punning, which are always root causes.
std::vector<Finding> listPrimaryFindings(const CheckResult& outcome);

/// Hazards, unwritten elements and modified inputs, which an incorrect argument may have caused.
std::vector<Finding> listHazardFindings(const CheckResult& outcome);

/// Empty if a GPU rejected a call whose fault is among the hazard findings.
std::optional<Finding> makeRejectionFinding(const CheckResult& outcome);
Finding makeShortAllocationFinding(const CheckResult& outcome, int operand);
Finding makeShortCopyFinding(const ResolvedCase& resolved, int operand, bool isUpload);

/// "C = B·A", "x doubled i + 1 times", or empty.
std::string describeComputation(const CheckResult& outcome);

}  // namespace blascope

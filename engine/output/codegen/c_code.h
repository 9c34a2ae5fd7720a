#pragma once

#include "engine/model/case/resolved_case.h"

namespace blascope {

struct CCode {
  std::string statements;
  std::vector<std::string> handles, ltHandles;
  std::map<int, std::string> callsBySite;  ///< Each call, preceded by its scalars and its descriptors.
};

/// If `isStandalone`, every operand is a pointer, each call's status is checked, and cublasLt gets `lt_workspace`.
CCode generateCCode(const ResolvedCase& resolved, bool isStandalone);

/// Formats `value` exactly as a C literal: "0.1", "NAN".
std::string formatCNumber(double value);

}  // namespace blascope

#pragma once

#include "engine/analysis/diagnose/diagnosis.h"

namespace blascope {

/// A case, checked and diagnosed on the CPU model.
struct DiagnosedCase : Diagnosis {
  /// `sizes` is "m=2 n=4". An operand is "A f32 m,k" and then TOML keys, where `row` and `col` stand for its order,
  /// `host` for its memory, and `random` and `ramp` for its fill. In `code`, OP_N stands for CUBLAS_OP_N.
  DiagnosedCase(const std::string& formula, const std::string& code, const std::string& sizes,
                const std::vector<std::string>& operands);

  /// Each finding as "[kind] message", a line each.
  std::string formatFindings() const;
  /// Empty if there is no fix.
  std::string getFixSummary() const { return fix ? fix->summary : ""; }
  /// The fix's code, with OP_N for CUBLAS_OP_N.
  std::string getFixedCode() const;

  CheckResultPtr outcome;
};

/// A, B and C, for C = A*B of sizes m, n and k. `keys` apply to all three.
std::vector<std::string> makeProductOperands(const std::string& keys, const std::string& type = "f32");

}  // namespace blascope

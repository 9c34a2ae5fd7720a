#pragma once

#include "engine/analysis/check/check_result.h"
#include "engine/device/cpu/simulation_record.h"

namespace blascope {

/// A run on generated data that mismatched.
struct FailedProbe {
  /// `moderate` is dense random data, for a formula that rounds on any data.
  enum class Kind { integers, fractions, moderate };
  Kind kind;
  int operand;
  ElementIndex element;
  Complex reference, result;
  Index mismatchCount;
  double relativeError;
  std::shared_ptr<const Case> source;

  /// False if the error is merely rounding beyond the tolerance of the types.
  bool isLogicError() const {
    return kind == Kind::integers || !(relativeError < (kind == Kind::moderate ? 1e-5 : 0.02));
  }
};

struct KernelCheckResult {
  KernelReport report;
  std::vector<int> launchSteps;  ///< The step index of each launch. Devices count only the launches.
  bool isRecorded = false;       ///< `operandAccesses` holds every write.
  std::vector<KernelOperandAccess> operandAccesses;                      ///< Indexed by operand.
  std::vector<LaunchFault> faults;                                       ///< Those that are not a Hazard of an operand.
  std::optional<std::vector<simulator::AccessCounters>> accessCounters;  ///< Set if the kernels were simulated.
  Index instructionCount = 0;                                            ///< Of warps, if the kernels were simulated.
  std::optional<PartialLaunch> partialLaunch;  ///< Only the elements that it wrote, if any, are compared.
  /// After a GPU run: the simulator's result, against the same references as CheckResult::outputs. Empty if it did not
  /// run.
  std::vector<Comparison> modelOutputs;
  bool lacksSharedMemory = false;         ///< The kernel declares dynamic shared memory, and no launch allocates any.
  int nondeterministicOperand = -1;       ///< An operand whose result differed between two runs.
  bool readsUninitializedShared = false;  ///< The result depends on the initial contents of shared memory.
  std::optional<FailedProbe> probe;
  std::vector<std::string> skippedChecks;  ///< One sentence per skipped check. Any entry prevents `match`.

  /// `skippedChecks`, each sentence after a space.
  std::string formatSkippedChecks() const;

  /// Apart from hazards, which are in AccessAnalysis.
  bool isUndefined() const {
    return !faults.empty() || lacksSharedMemory || readsUninitializedShared ||
           (nondeterministicOperand >= 0 && !report.traits.usesAtomics);
  }
};

/// Empty if `byteOffset` is beyond the mapped range.
std::optional<ElementWriters> findWriters(const CheckResult& outcome, int operand, Index byteOffset);

}  // namespace blascope

#pragma once

#include "engine/analysis/inspect/argument_assessment.h"
#include "engine/analysis/inspect/kernel_trace.h"

namespace blascope::inspect {

/// The elements of one operand that fed an output element, against those that the expected formula uses.
struct OperandInputs {
  int operand = -1;
  std::vector<Index> expected, actual;  ///< Byte offsets, ascending and without duplicates.
  std::vector<ThreadAccess> loads;      ///< By index in `actual`: the first load of the element.
  std::vector<int> lines;               ///< The source lines of `loads`, ascending.
  Index missingCount = 0, unexpectedCount = 0;
  Index firstDifference = 0;    ///< The first index at which the two lists differ; 0 if they do not.
  bool isIntermediate = false;  ///< An earlier step wrote the inputs, so the formula is no guide to them.

  bool isExpected(Index address) const;
  bool isRead(Index address) const;
};

/// What fed one output element of a kernel.
struct KernelInputs {
  int step = 0;
  ThreadAccess store;
  /// False if other blocks or steps also contribute. No input then counts as missing.
  bool isComplete = true;
  std::vector<OperandInputs> operands;
  std::vector<Region> regions;  ///< The actual inputs, as strided runs. At most 512 for each operand.

  const OperandInputs* findOperand(int operand) const;
};

/// `expectedRegions` are the sources of the element's expected formula. Empty if no thread wrote the element. Throws as
/// KernelTracer does.
std::optional<KernelInputs> traceKernelInputs(KernelTracer& tracer, const CheckResult& outcome, int output,
                                              const ElementIndex& element, const std::vector<Region>& expectedRegions,
                                              const TaskContext& task);

/// Keeps the expected inputs in `termRegions`, and the actual inputs at the same indices. If the two lists differ in
/// length, it keeps the actual inputs that are in `termRegions`.
KernelInputs selectTermInputs(const KernelInputs& inputs, const std::vector<Region>& termRegions,
                              const ResolvedCase& resolved);

/// "4 of 5 reads unexpected". Empty if the lists agree.
std::string describeInputDifference(const OperandInputs& inputs);

/// Whether the launches write all of an output, or read from an input what `elementName` needs. `inputs` may be null.
ArgumentAssessment assessLaunchOperand(const CheckResult& outcome, int operand, const KernelInputs* inputs,
                                       const std::string& elementName);

}  // namespace blascope::inspect

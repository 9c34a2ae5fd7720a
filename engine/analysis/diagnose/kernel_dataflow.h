#pragma once

#include <set>

#include "engine/analysis/diagnose/finding.h"
#include "engine/analysis/diagnose/kernel_outline.h"
#include "engine/analysis/inspect/kernel_trace.h"

// Compares the inputs that fed a wrong output element with those that the formula needs.
namespace blascope {

struct InputComparison {
  inspect::MemoryElement output;
  int storeLine = 0;
  std::vector<inspect::KernelInput> unexpected;  ///< They fed `output`, and the formula does not use them for it.
  std::vector<inspect::MemoryElement> missing;   ///< The formula uses them, and they did not feed `output`.
  std::set<int> loadLines;                       ///< Of all the inputs.
  bool isComplete = false;                       ///< Otherwise `missing` is empty, whatever is missing.
  /// The block loads the first missing element, and so it is lost on its way through shared memory.
  bool isLostInSharedMemory = false;
  std::vector<int> sharedLoadLines, sharedStoreLines;

  bool hasDifference() const { return !unexpected.empty() || !missing.empty(); }
  const inspect::MemoryElement& getFirstWrongElement() const {
    return unexpected.empty() ? missing.at(0) : unexpected[0].element;
  }
  /// The operands that have an unexpected or a missing element.
  std::set<int> listWrongOperands() const;
};

/// For the first of a few wrong elements whose inputs differ, or else for one whose inputs do not. Empty if no wrong
/// element was written, or the simulator cannot trace one. Throws Cancelled.
std::optional<InputComparison> compareInputs(const CheckResult& outcome, const TaskContext& task);

/// "C[0,1] gets B[1,0] instead of B[0,1]." `comparison` has a difference.
std::string describeInputs(const ResolvedCase& resolved, const InputComparison& comparison);
/// The `index` finding, for when no source fix tells the correct index. `comparison` has a difference.
Finding makeInputFinding(const ResolvedCase& resolved, const KernelOutline& outline, const InputComparison& comparison);

}  // namespace blascope

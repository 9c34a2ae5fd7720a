#pragma once

#include <span>

#include "engine/analysis/inspect/array_argument.h"

namespace blascope::inspect {

/// Whether a step accesses an operand as the expected formula requires.
struct ArgumentAssessment {
  enum class Kind { unused, unverified, correct, suspect, incorrect };
  Kind kind;
  std::string text;  ///< "the A you stored, transposed in error"
};

/// Returns one assessment for each of `arguments`, which are those of one step. Reading a transpose is neither correct
/// nor incorrect in itself, so the inputs of a few output elements are compared with those of the expected formula.
std::vector<ArgumentAssessment> assessArguments(const MemoryReplayPtr& replay,
                                                std::span<const ArrayArgument> arguments);

}  // namespace blascope::inspect

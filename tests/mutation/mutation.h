#pragma once

#include <optional>

#include "engine/analysis/diagnose/diagnosis.h"
#include "tests/mutation/mutation_target.h"

namespace blascope {

/// The injected fault, which determines the expected first finding.
struct InjectedFault {
  std::string_view mutation;
  bool inStorage = false;
  std::vector<FindingKind> kinds;     ///< The finding must have one of these kinds,
  std::vector<Param> arguments;       ///< and refer to one of these arguments
  std::vector<std::string> operands;  ///< or operands, unless both lists are empty.
};

/// Injects one fault into the call text or the storage. Empty if the selected operator does not apply.
std::optional<InjectedFault> applyMutation(MutationTarget& target, RandomGenerator& rng);

}  // namespace blascope

#pragma once

#include "engine/frontend/capture/run_format.h"
#include "engine/model/kernel/signature.h"

namespace blascope::program {

struct KernelSymbol {
  std::string name;  ///< With its namespaces and template arguments.
  Signature parameterTypes;
};
/// Demangles the symbol of a kernel or a variable.
KernelSymbol parseKernelSymbol(const std::string& symbol);

/// The name and the configuration of the launch `step`, without its arguments.
Launch makeLaunch(const capture::RunStep& step);

}  // namespace blascope::program

#pragma once

#include <CLI/CLI.hpp>

namespace blascope {

/// The command's callback stores its exit status in `status`.
void addDiffCommand(CLI::App& app, int& status);

}  // namespace blascope

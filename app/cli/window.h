#pragma once

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace blascope {

/// With no subcommand, `app` replaces this process with `blascope-gui` and passes it `argv`.
void addWindowCommand(CLI::App& app, char** argv);

}  // namespace blascope

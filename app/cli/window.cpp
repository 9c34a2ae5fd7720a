#include "app/cli/window.h"

#include <unistd.h>

#include <cstring>

#include "app/window_options.h"
#include "engine/core/base/error.h"
#include "engine/core/base/files.h"

namespace blascope {

void addWindowCommand(CLI::App& app, char** argv) {
  const auto options = std::make_shared<WindowOptions>();
  const std::size_t existingCount = app.get_options().size();
  options->addOptions(app);
  std::vector<CLI::Option*> windowOptions = app.get_options();
  windowOptions.erase(windowOptions.begin(), windowOptions.begin() + existingCount);
  // Otherwise `blascope --device cpu check CASE` would silently ignore `--device`.
  for (CLI::App* command : app.get_subcommands({}))
    for (CLI::Option* option : windowOptions) command->excludes(option);

  app.callback([&app, argv, options] {
    if (!app.get_subcommands().empty()) return;
    const std::filesystem::path program = getProgramDirectory() / "blascope-gui";
    execv(program.c_str(), argv);
    if (errno != ENOENT) throw InputError("cannot start {}: {}", program.string(), std::strerror(errno));
    throw InputError(
        "this build has no window ({} is missing). Install Qt 6 and QCustomPlot and build again, as "
        "scripts/run does. `blascope check CASE` works without it.",
        program.string());
  });
}

}  // namespace blascope

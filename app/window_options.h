#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "app/device_arguments.h"
#include "app/diff_options.h"

namespace blascope {

/// Parsed by both programs: by `blascope` for help and usage errors, and by `blascope-gui` to apply them.
struct WindowOptions {
  std::string file, screenshot, tab;
  std::string expectedFile;  ///< If set, `file` holds the actual tensors.
  DiffArguments diff;
  DeviceOptions device;
  std::vector<int> size;
  bool dark = false, details = false;

  void addOptions(CLI::App& app) {
    app.add_option("FILE", file, "A case, program, capture or tour to open in the window")->check(CLI::ExistingFile);
    CLI::Option* expected =
        app.add_option("EXPECTED", expectedFile, "Compare the tensors of FILE with these")->check(CLI::ExistingFile);
    for (CLI::Option* option : diff.addOptions(app)) option->needs(expected);
    app.add_option("--screenshot", screenshot, "Save the window as a PNG once the case has run, and exit")
        ->type_name("OUT.png");
    app.add_option("--tab", tab, "The tab to show, such as Results or Code")->type_name("NAME")->excludes(expected);
    addDeviceOptions(app, device);
    app.add_option("--size", size, "The window's size, such as 1920x1080")
        ->type_name("WxH")
        ->delimiter('x')
        ->type_size(2)
        ->expected(1)
        ->allow_extra_args(false)
        ->check(CLI::Range(200, 8000).description(""));
    app.add_flag("--dark", dark, "Use the dark theme");
    app.add_flag("--details", details, "Open the details of the verdict");
  }
};

}  // namespace blascope

#pragma once

#include <CLI/CLI.hpp>

#include "engine/api/diff_files.h"

namespace blascope {

/// The options that `blascope diff` shares with the window.
struct DiffArguments {
  std::string tensorName;
  std::optional<double> relativeTolerance, absoluteTolerance;

  std::array<CLI::Option*, 3> addOptions(CLI::App& app) {
    return {
        app.add_option("--name", tensorName, "The tensor to compare, where the files hold several")->type_name("ARRAY"),
        app.add_option("--rtol", relativeTolerance, "A fixed relative tolerance; 0 if only --atol is given"),
        app.add_option("--atol", absoluteTolerance, "A fixed absolute tolerance; 0 if only --rtol is given")};
  }

  DiffRequest makeRequest(const std::string& actualFile, const std::string& expectedFile) const {
    DiffRequest request{actualFile, expectedFile, tensorName};
    if (relativeTolerance || absoluteTolerance)
      request.tolerance = {relativeTolerance.value_or(0), absoluteTolerance.value_or(0)};
    return request;
  }
};

}  // namespace blascope

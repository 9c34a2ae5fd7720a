#pragma once

#include <functional>

#include "engine/frontend/capture/capture_file.h"
#include "engine/frontend/capture/control.h"

namespace blascope::capture {

struct LaunchOptions {
  std::vector<std::string> command;
  std::filesystem::path output;  ///< If empty, no file is saved.
  std::vector<std::string> only;
  Limits limits;
  bool trackCopies = true;
};

/// Runs a program under the recorder with this process's standard streams, and forwards signals to it. `onPoll` is
/// called as the capture grows, and returns whether it did any work. Throws InputError if the program cannot be
/// started.
Capture recordProgram(const LaunchOptions& options, const std::function<bool(const Capture&)>& onPoll);

}  // namespace blascope::capture

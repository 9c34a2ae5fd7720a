#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/core/base/task_context.h"

namespace blascope::simulator {

/// Runs `command` with limits on its time and memory. Its stdin is `inputFile`, and its stdout and stderr go
/// to `logFile`. Returns whether it exited with status 0. Throws DeviceError and Cancelled.
bool runClang(const std::vector<std::string>& command, const std::filesystem::path& inputFile,
              const std::filesystem::path& logFile, const TaskContext& task);

}  // namespace blascope::simulator

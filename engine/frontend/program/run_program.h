#pragma once

#include "engine/device/device.h"
#include "engine/frontend/builder/questions.h"
#include "engine/frontend/program/compiler/program_compiler.h"
#include "engine/frontend/program/program_process.h"

// Checks a whole program by running it: docs/programs.md.
namespace blascope::program {

struct RunOptions {
  BuildOptions build;
  ProcessOptions process;
  Answers answers;  ///< The formula, and its operands' orders, shapes and layouts.
  Index maxDiskBytes = Index{2} << 30;
};

/// Compiles the program and executes its host code, which is native code with the user's rights. Returns a capture that
/// has a run. A crash, a limit or aborting `task` leaves the steps so far. Throws InputError if the program does not
/// compile or the answers do not fit it, DeviceError if it cannot be built, and Cancelled before it starts.
capture::Capture runProgram(const RunOptions& options, Device& device, const TaskContext& task = {});

/// Writes a capture that runProgram() returned. Only the user can read the file. Throws InputError.
void saveRun(const capture::Capture& capture, const std::filesystem::path& path);

}  // namespace blascope::program

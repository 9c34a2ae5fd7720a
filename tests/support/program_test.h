#pragma once

#include <fmt/core.h>
#include <sys/wait.h>

#include "tests/engine/core/matrix_io/io_support.h"

namespace blascope {

/// Runs real programs in an empty directory, with the built programs on the PATH.
class ProgramTest : public MatrixFiles {
 protected:
  /// Returns the exit status, as a shell gives it.
  int runShell(const std::string& commands) {
    const std::string script = fmt::format("cd '{}' && PATH='{}':$PATH && {{ {}\n}} >.out 2>.err </dev/null; exit $?",
                                           getPath("").string(), getProgramDirectory().string(), commands);
    const int status = std::system(script.c_str());  // NOLINT(bugprone-command-processor)
    out = readFile(getPath(".out"), 1 << 24);
    err = readFile(getPath(".err"), 1 << 24);
    return WEXITSTATUS(status);
  }
  int runBlascope(const std::string& arguments) { return runShell("blascope " + arguments); }

  std::string out, err;
};

}  // namespace blascope

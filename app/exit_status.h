#pragma once

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "engine/core/base/error.h"
#include "engine/core/base/text.h"

namespace blascope {

enum ExitStatus { exitMatch = 0, exitOtherVerdict = 1, exitBadInput = 2, exitNoDevice = 3, exitConsistent = 4 };

/// Runs `function`, and converts an exception or a failed write to standard output into an error message and an exit
/// status.
template <class Function>
int runMain(Function function) {
  const auto reportFailure = [](ExitStatus status, std::string_view message) {
    std::fprintf(stderr, "blascope: %s\n", replaceControlCharacters(message).c_str());
    return status;
  };
  try {
    const int status = function();
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw std::system_error(errno, std::generic_category());
    return status;
  } catch (const InputError& error) {
    return reportFailure(exitBadInput, error.what());
  } catch (const std::bad_alloc&) {
    return reportFailure(exitBadInput, "this needs more memory than the machine has");
  } catch (const std::exception& error) {
    const auto* systemError = dynamic_cast<const std::system_error*>(&error);  // Thrown by fmt::print.
    if (systemError != nullptr && std::ferror(stdout) != 0)
      return reportFailure(exitBadInput, "cannot write to standard output: " + systemError->code().message());
    return reportFailure(exitNoDevice, error.what());
  }
}

}  // namespace blascope

#pragma once

#include "engine/device/simulator/compiler.h"

namespace blascope::simulator {

/// The file name of the code that is appended to the source. Its line N names the request's kernel N - 1.
inline constexpr std::string_view kernelListFileName = "blascope-kernel-list";

/// The errors in clang's log; never empty. Throws UnsupportedError if the first is that a CUDA or standard
/// library feature is missing from the headers. A program has the whole standard library, and headers of its own.
std::vector<CompileDiagnostic> parseDiagnostics(std::string_view log, bool isProgram);

}  // namespace blascope::simulator

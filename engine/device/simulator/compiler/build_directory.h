#pragma once

#include "engine/core/base/temporary_directory.h"
#include "engine/device/simulator/compiler.h"

namespace blascope::simulator {

/// A temporary directory for clang's input and output files.
class BuildDirectory : public TemporaryDirectory {
 public:
  std::string readText(std::string_view name) const;
  /// Returns the file's path.
  std::string writeText(std::string_view name, std::string_view text) const;
  /// Returns the arguments that make clang find Blascope's CUDA headers and `generatedHeaders`, and if
  /// `allowsHostFiles` is false, no other file.
  std::vector<std::string> writeHeaders(bool allowsHostFiles, std::span<const CudaHeader> generatedHeaders) const;
};

/// A string literal of C and of JSON.
std::string quoteString(std::string_view text);

}  // namespace blascope::simulator

#pragma once

#include <array>
#include <stdexcept>
#include <string>

#include "engine/core/base/error.h"
#include "engine/core/base/index.h"

namespace blascope::simulator {

/// x, y and z.
using Dim3 = std::array<Index, 3>;
using Address = std::uint64_t;

struct ThreadIndex {
  Dim3 block{}, thread{};

  bool operator==(const ThreadIndex&) const = default;
};

/// Code from a CUDA or standard header has the location of the user's call.
struct SourceLocation {
  std::string file;
  int line = 0;  ///< 0 if unknown.

  auto operator<=>(const SourceLocation&) const = default;
};

enum class AddressSpace { global, shared, local, constant };
enum class AccessKind { load, store, atomic };

/// An allocation, a variable or a shared or local array.
struct MemoryObject {
  AddressSpace space = AddressSpace::global;
  int allocationIndex = -1;  ///< Among the launch's allocations, or -1.
  std::string name;
  Index size = 0;
  bool isDynamicShared = false;
};

/// The kernel may be valid CUDA, but uses a feature that is not simulated.
class UnsupportedError : public std::runtime_error {
 public:
  UnsupportedError(std::string featureName, SourceLocation sourceLocation)
      : std::runtime_error(fmt::format("{}{} is not simulated",
                                       sourceLocation.line > 0 ? fmt::format("line {}: ", sourceLocation.line) : "",
                                       featureName)),
        feature(std::move(featureName)),
        location(std::move(sourceLocation)) {}

  std::string feature;
  SourceLocation location;
};

/// The prefix of the file names of Blascope's CUDA headers, in diagnostics and in PTX.
inline constexpr std::string_view cudaHeaderDirectory = "/blascope-cuda-headers";

}  // namespace blascope::simulator

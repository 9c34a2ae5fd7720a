#pragma once

#include <span>

#include "engine/frontend/program/protocol.h"

namespace blascope::program {

/// The checked program's address space.
class HostMemory {
 public:
  virtual ~HostMemory() = default;

  /// Both return false if the program cannot access all of the range. They throw DeviceError.
  virtual bool readBytes(Address address, std::span<std::byte> bytes) = 0;
  virtual bool writeBytes(Address address, std::span<const std::byte> bytes) = 0;
};

}  // namespace blascope::program

#pragma once

#include "app/device_options.h"

namespace blascope {

struct RaceCommand {
  std::string file;  ///< If empty, the built-in kernels are benchmarked.
  std::string sizes;
  bool json = false;
  DeviceOptions device;
};

int runRace(const RaceCommand& command);

}  // namespace blascope

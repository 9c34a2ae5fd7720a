#pragma once

#include "app/cli/import.h"
#include "app/device_options.h"
#include "engine/frontend/program/run_program.h"

namespace blascope {

struct CheckCommand {
  std::vector<std::string> files;  ///< One case or stored run, or the source files of a program.
  std::string fixFile;
  std::string acceptedVerdict;
  bool json = false;
  bool zeroUninitialized = false;
  DeviceOptions device;

  program::RunOptions program;
  ImportCommand specification;
  std::string runFile;
  bool hasProgramOptions = false;
};

int runCheck(const CheckCommand& command);

}  // namespace blascope

#pragma once

#include <string>

#include "app/device_options.h"

namespace blascope {

struct ExportCommand {
  std::string file, output;
  std::string format;
  std::string operand, stage;  ///< Select the matrix to export.
  bool applyFix = false;
  DeviceOptions device;
};

int runExport(const ExportCommand& command);

}  // namespace blascope

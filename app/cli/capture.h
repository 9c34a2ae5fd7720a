#pragma once

#include <string>
#include <vector>

#include "engine/core/base/index.h"

namespace blascope {

struct CaptureCommand {
  std::vector<std::string> program;
  std::string output, reportFile;
  bool json = false;
  int errorExitCode = 0;

  std::vector<std::string> routineFilter;
  bool argumentsOnly = false, noCopies = false;
  Index skipCount = -1, perSite = -1, callBytes = -1, diskBytes = -1;  ///< -1 selects the default limit.

  std::string inputFile;
  Index callNumber = 0;
  std::string caseFile, order, formula;
};

int runCapture(const CaptureCommand& command);

}  // namespace blascope

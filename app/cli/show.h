#pragma once

#include <string>
#include <vector>

#include "engine/core/base/index.h"

namespace blascope {

struct ShowOptions {
  std::string file;
  std::string arrayName;
  bool json = false;
  // The element type of a raw dump.
  std::string type;
  std::vector<Index> shape;
  std::string order;
  Index offset = 0;
};

/// Prints the contents of a matrix file, and returns the exit status. Throws InputError.
int runShow(const ShowOptions& options);

}  // namespace blascope

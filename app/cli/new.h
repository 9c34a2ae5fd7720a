#pragma once

#include <map>
#include <string>

namespace blascope {

struct NewCommand {
  std::string routine;
  std::map<std::string, std::string> sizes;  ///< Keyed by size name; empty if not specified.
  std::map<std::string, std::string> flags;
  std::string type, order, alpha, beta, fill;
  bool tf32 = false;
};

int runNew(const NewCommand& command);

}  // namespace blascope

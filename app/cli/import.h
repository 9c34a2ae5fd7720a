#pragma once

#include "engine/frontend/builder/questions.h"

namespace blascope {

struct ImportCommand {
  std::string file, output;
  std::string call, formula;
  std::vector<std::string> values, orders, shapes, layouts;  ///< NAME=ANSWER; `orders` may omit NAME.
  std::vector<std::string> onHost, onDevice;
};

Answers parseAnswers(const ImportCommand& command);
int runImport(const ImportCommand& command);

}  // namespace blascope

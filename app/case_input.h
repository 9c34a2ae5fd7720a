#pragma once

#include "engine/core/base/error.h"
#include "engine/frontend/import/import.h"
#include "engine/model/case/case_file.h"

namespace blascope {

/// Calls `function` with the case in `file`, and prefixes the message of any InputError with the file name.
template <class Function>
auto runWithCaseFile(const std::string& file, Function function) {
  if (isSourceFile(file))
    throw InputError("{0} is source code: convert it to a case with `blascope import {0} -o case.toml`", file);
  try {
    return function(readCase(file));
  } catch (const InputError& error) {
    if (std::string_view(error.what()).starts_with("cannot ")) throw;  // The message already names the file.
    throw InputError("{}: {}", file, error.what());
  }
}

}  // namespace blascope

#pragma once

#include <string>

#include "engine/core/base/error.h"

namespace blascope {

/// The message of the error that `function` throws.
template <class Error = InputError, class Function>
std::string getErrorMessage(Function function) {
  try {
    function();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace blascope

#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

#include "engine/core/base/error.h"

namespace blascope {

inline std::string toFuzzString(const std::uint8_t* data, std::size_t size) { return {data, data + size}; }

/// False if `function` throws InputError. Any other exception is a bug.
template <class Function>
bool isAccepted(const Function& function) {
  try {
    function();
  } catch (const InputError&) {
    return false;
  }
  return true;
}

}  // namespace blascope

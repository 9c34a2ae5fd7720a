#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace blascope {

/// Invalid user input. The message names the location and the cause.
class InputError : public std::runtime_error {
 public:
  template <class... Args>
  explicit InputError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}

  int line = 0;  ///< The line in the text being parsed, if known.
};

/// The device is missing, or cannot run this case.
class DeviceError : public std::runtime_error {
 public:
  template <class... Args>
  explicit DeviceError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

}  // namespace blascope

#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "engine/core/base/error.h"

namespace blascope {

/// A private directory for a device's tools. The destructor removes it with its contents. Throws DeviceError.
class TemporaryDirectory {
 public:
  TemporaryDirectory() {
    std::string pattern = std::filesystem::absolute(std::filesystem::temp_directory_path()) / "blascope-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw DeviceError("cannot create the directory {}", pattern);
    path_ = pattern;
  }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::string getPath(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace blascope

#pragma once

#include <filesystem>

#include "engine/core/base/files.h"

namespace blascope {

/// Checks device files, since starting the worker would load half a gigabyte of libraries. WSL has /dev/dxg.
inline bool isNvidiaDriverRunning() {
  return std::filesystem::exists("/dev/nvidiactl") || std::filesystem::exists("/dev/dxg") ||
         std::filesystem::exists("/proc/driver/nvidia");
}

/// The worker executable's path. It does not exist in a build without the CUDA Toolkit.
inline std::filesystem::path getLocalWorkerPath() { return getProgramDirectory() / "blascope-worker"; }

}  // namespace blascope

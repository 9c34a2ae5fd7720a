#pragma once

#include <string>

#include "engine/core/base/error.h"
#include "engine/device/device.h"
#include "engine/device/worker/remote.h"

namespace blascope {

struct DeviceOptions {
  std::string device = "auto";
  int gpuIndex = 0;
  std::string workerCommand;  ///< A shell command, as the user typed it.
  RemoteHost remote;
  double timeoutSeconds = DeviceChoice().timeoutSeconds;

  DeviceChoice toDeviceChoice() const {
    using Kind = DeviceChoice::Kind;
    DeviceChoice choice{
        device == "gpu" ? Kind::gpu : (device == "cpu" ? Kind::cpu : Kind::automatic), gpuIndex, {}, timeoutSeconds};
    if (!workerCommand.empty()) choice.workerCommand = makeLauncherCommand(workerCommand);
    if (!remote.destination.empty()) choice.workerCommand = makeRemoteCommand(remote, gpuIndex);
    if (choice.kind == Kind::cpu && !choice.workerCommand.empty())
      throw InputError("--device cpu uses no worker, so leave out --remote and --worker-command");
    return choice;
  }
};

}  // namespace blascope

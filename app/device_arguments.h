#pragma once

#include <CLI/CLI.hpp>

#include "app/device_options.h"

namespace blascope {

inline void addDeviceOptions(CLI::App& command, DeviceOptions& options) {
  command.add_option("--device", options.device, "auto uses the CPU model where there is no GPU")
      ->check(CLI::IsMember({"auto", "gpu", "cpu"}));
  command.add_option("--gpu", options.gpuIndex, "Which GPU, from 0")->check(CLI::NonNegativeNumber);
  auto* remote = command.add_option("--remote", options.remote.destination, "Use the GPU of this machine, over ssh")
                     ->type_name("USER@HOST")
                     ->check([](const std::string& value) { return value.empty() ? "it is empty" : ""; });
  command.add_option("--remote-worker", options.remote.workerPath, "The path of blascope-worker on the remote machine")
      ->type_name("PATH")
      ->needs(remote);
  command.add_option("--worker-command", options.workerCommand, "Starts the worker, as in 'srun blascope-worker'")
      ->excludes(remote);
  command
      .add_option("--timeout", options.timeoutSeconds,
                  "Seconds to wait for the GPU, or for a checked program's own code; 120 by default")
      ->check(CLI::PositiveNumber);
}

}  // namespace blascope

#pragma once

#include <string>
#include <vector>

// A worker on another machine, started by the system's ssh, which forwards its pipes.
namespace blascope {

struct RemoteHost {
  std::string destination;  ///< "user@host", or a host alias from the ssh configuration.
  std::string workerPath;   ///< The path on the remote machine. If empty, PATH and ~/.local/bin are searched.
};

/// Throws InputError.
std::vector<std::string> makeRemoteCommand(const RemoteHost& remote, int gpuIndex);
/// The inverse of makeRemoteCommand(). The destination is empty for any other command.
RemoteHost parseRemoteCommand(const std::vector<std::string>& command);

/// Returns the command that runs `text`, a user-specified launcher such as "srun blascope-worker".
std::vector<std::string> makeLauncherCommand(const std::string& text);
/// The inverse of makeLauncherCommand(). Empty for any other command.
std::string parseLauncherCommand(const std::vector<std::string>& command);

}  // namespace blascope

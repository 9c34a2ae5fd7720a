#include "engine/device/worker/remote.h"

#include <algorithm>

#include "engine/core/base/error.h"

namespace blascope {
namespace {

// The shell does not exec the worker, so that a crash returns as an exit status: ssh reports a signal as a lost
// connection.
constexpr std::string_view remoteScript = R"(sh -c 'PATH="$PATH:$HOME/.local/bin"; "$0" "$@"; exit $?')";
constexpr std::string_view defaultWorker = "blascope-worker", launcherPrefix = "exec ";

bool containsAnyOf(std::string_view text, std::string_view characters) {
  return std::ranges::any_of(text,
                             [&](char c) { return static_cast<unsigned char>(c) < ' ' || characters.contains(c); });
}

}  // namespace

std::vector<std::string> makeRemoteCommand(const RemoteHost& remote, int gpuIndex) {
  if (remote.destination.empty() || remote.destination[0] == '-' || containsAnyOf(remote.destination, " '\"`$;&|<>()"))
    throw InputError("'{}' is not a host name: write user@host, or a Host from your ssh configuration",
                     remote.destination);
  // Shells differ in how these characters are quoted, and the remote shell is unknown.
  if (containsAnyOf(remote.workerPath, "'\\!")) throw InputError("the worker's path cannot contain ', \\ or !");
  std::string worker = remote.workerPath.empty() ? std::string(defaultWorker) : remote.workerPath;
  if (worker.starts_with("~/")) worker[0] = '.';  // ssh starts in the home directory.
  std::vector<std::string> command{"ssh", "-T", "-a", "-x"};
  // A worker is restarted after every crash, so ssh must not prompt for a password.
  for (const char* option : {"BatchMode=yes", "ClearAllForwardings=yes", "RemoteCommand=none", "ConnectTimeout=10",
                             "ServerAliveInterval=5", "ServerAliveCountMax=3"})
    command.insert(command.end(), {"-o", option});
  command.insert(command.end(), {"--", remote.destination, std::string(remoteScript), fmt::format("'{}'", worker),
                                 "--gpu", std::to_string(gpuIndex)});
  return command;
}

RemoteHost parseRemoteCommand(const std::vector<std::string>& command) {
  const auto script = std::ranges::find(command, remoteScript);
  if (script == command.end()) return {};
  const std::string worker = script[1].substr(1, script[1].size() - 2);
  return {script[-1], worker == defaultWorker ? "" : worker};
}

std::vector<std::string> makeLauncherCommand(const std::string& text) {
  return {"/bin/sh", "-c", std::string(launcherPrefix) + text};
}

std::string parseLauncherCommand(const std::vector<std::string>& command) {
  return command.size() == 3 && command[2].starts_with(launcherPrefix) ? command[2].substr(launcherPrefix.size()) : "";
}

}  // namespace blascope

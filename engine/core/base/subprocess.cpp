#include "engine/core/base/subprocess.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>
#include <thread>

#include "engine/core/base/transform.h"

namespace blascope {
namespace {

std::vector<char*> makePointerArray(const std::vector<std::string>& strings) {
  auto pointers = transformToVector(strings, [](const std::string& text) { return const_cast<char*>(text.c_str()); });
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Subprocess::Subprocess(const std::vector<std::string>& command, const SubprocessOptions& options)
    : hasSeparateGroup_(options.hasSeparateGroup) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [source, target] : options.descriptors) posix_spawn_file_actions_adddup2(&actions, source, target);
  if (!options.inputFile.empty())
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, options.inputFile.c_str(), O_RDONLY, 0);
  if (!options.outputFile.empty()) {
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, options.outputFile.c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, hasSeparateGroup_ ? POSIX_SPAWN_SETSID : 0);
  const int error = posix_spawnp(&pid_, command.at(0).c_str(), &actions, &attributes, makePointerArray(command).data(),
                                 options.environment ? makePointerArray(*options.environment).data() : environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start " + command[0]);
  for (const auto& [resource, value] : options.resourceLimits) {
    const rlimit limit{value, value};
    prlimit(pid_, resource, &limit, nullptr);
  }
}

Subprocess::~Subprocess() {
  if (termination_) return;
  kill(hasSeparateGroup_ ? -pid_ : pid_, SIGKILL);
  // The CUDA driver can take most of a second to release a process, so it is reaped in the background.
  std::thread([pid = pid_] { waitpid(pid, nullptr, 0); }).detach();
}

std::optional<Subprocess::Termination> Subprocess::pollTermination() {
  if (int status = 0; !termination_ && waitpid(pid_, &status, WNOHANG) != 0)
    termination_ = {WIFEXITED(status) ? WEXITSTATUS(status) : 0, WIFSIGNALED(status) ? WTERMSIG(status) : 0};
  return termination_;
}

}  // namespace blascope

#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace blascope {

struct SubprocessOptions {
  std::vector<std::pair<int, int>> descriptors;         ///< Pairs of a parent descriptor and its number in the child.
  std::optional<std::vector<std::string>> environment;  ///< NAME=VALUE entries; this process's by default.
  /// If set, descendants are killed with the child, but it cannot use the terminal.
  bool hasSeparateGroup = false;
  std::string inputFile;   ///< If set, the child's standard input.
  std::string outputFile;  ///< If set, it is created or truncated, and receives standard output and standard error.
  /// Each is an RLIMIT_ constant and its value. They apply just after the child starts.
  std::vector<std::pair<decltype(RLIMIT_AS), rlim_t>> resourceLimits;
};

/// A child process. The destructor kills it if it is still running.
class Subprocess {
 public:
  struct Termination {
    int exitStatus = 0;  ///< 0 if terminated by a signal.
    int signal = 0;
  };

  /// Searches the PATH for `command[0]`. Throws std::system_error.
  explicit Subprocess(const std::vector<std::string>& command, const SubprocessOptions& options = {});
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess();

  pid_t getPid() const { return pid_; }
  /// Empty while the child is running. Does not block.
  std::optional<Termination> pollTermination();

 private:
  pid_t pid_ = -1;
  bool hasSeparateGroup_;
  std::optional<Termination> termination_;
};

}  // namespace blascope

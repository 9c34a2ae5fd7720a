#pragma once

#include "engine/core/base/subprocess.h"

namespace blascope {

/// The descriptor at which a local worker finds the shared memory file.
inline constexpr int workerSharedFile = 3;

/// A child process whose standard input and output are one socket. The destructor kills the process.
class WorkerProcess {
 public:
  /// In a separate process group, the worker's descendants are killed with it, but it cannot use the terminal.
  enum class ProcessGroup { inherited, separate };

  /// Throws DeviceError.
  WorkerProcess(const std::vector<std::string>& command, bool shareMemory,
                ProcessGroup group = ProcessGroup::inherited);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  int getSocket() const { return socket_; }
  bool hasExited() { return process_->pollTermination().has_value(); }

  struct ExitInfo {
    bool faulted;         ///< Terminated by an internal fault, such as an invalid pointer.
    std::string message;  ///< "Segmentation fault", or the last line of its standard error.
    int exitStatus = 0;
  };
  /// Call only after the process has closed its socket.
  ExitInfo waitForExit();
  void clearOutput() const;

 private:
  std::optional<Subprocess> process_;
  int socket_ = -1;
  int stderrFile_ = -1;  ///< An in-memory file that holds the child's standard error.
};

}  // namespace blascope

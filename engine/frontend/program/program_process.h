#pragma once

#include <expected>

#include "engine/core/base/subprocess.h"
#include "engine/core/base/task_context.h"
#include "engine/frontend/capture/capture_file.h"
#include "engine/frontend/program/runtime/host_memory.h"

namespace blascope::program {

struct ProcessOptions {
  std::vector<std::string> arguments;
  std::string inputFile = "/dev/null";  ///< If empty, the program inherits the standard input.
  double timeoutSeconds = 60;           ///< For the program's own code, without the time that its steps take.
  Index maxMemoryBytes = Index{8} << 30;
};

/// A checked program, in a process group of its own. The destructor kills the group.
class ProgramProcess final : public HostMemory {
 public:
  /// `controlOffset` locates the ControlBlock in getSharedMemoryFile(). Throws DeviceError.
  ProgramProcess(const std::string& executable, ProcessOptions options, Index controlOffset);
  ~ProgramProcess() override;

  /// Returns false when the program has ended. Throws DeviceError if it exceeds a limit or breaks the protocol, and
  /// Cancelled.
  bool receiveRequest(Request& request, const TaskContext& task);
  void sendReply(Reply reply, std::string_view output);
  /// Ends the program if it is still running, and stores its status and output in `run`.
  void finish(capture::Run& run);

  bool readBytes(Address address, std::span<std::byte> bytes) override;
  bool writeBytes(Address address, std::span<const std::byte> bytes) override;

 private:
  ProcessOptions options_;
  capture::FileDescriptor standardOutput_, standardError_;
  std::optional<capture::FileDescriptor> channel_;
  std::optional<Subprocess> process_;
  double elapsedSeconds_ = 0;
};

}  // namespace blascope::program

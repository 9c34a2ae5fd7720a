#include "engine/device/worker/worker_process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <system_error>

#include "engine/core/base/error.h"
#include "engine/core/base/host_buffer.h"
#include "engine/core/base/stopwatch.h"
#include "engine/core/base/text.h"

namespace blascope {

WorkerProcess::WorkerProcess(const std::vector<std::string>& command, bool shareMemory, ProcessGroup group) {
  std::array<int, 2> sockets{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0)
    throw DeviceError("cannot create a connection to the worker: {}", std::generic_category().message(errno));
  socket_ = sockets[0];
  stderrFile_ = memfd_create("blascope-worker-errors", MFD_CLOEXEC);
  fcntl(stderrFile_, F_SETFL, O_APPEND);

  SubprocessOptions options{{{sockets[1], STDIN_FILENO}, {sockets[1], STDOUT_FILENO}, {stderrFile_, STDERR_FILENO}}};
  if (shareMemory) options.descriptors.emplace_back(getSharedMemoryFile(), workerSharedFile);
  options.hasSeparateGroup = group == ProcessGroup::separate;
  try {
    process_.emplace(command, options);
  } catch (const std::system_error& error) {
    for (const int descriptor : {socket_, sockets[1], stderrFile_}) close(descriptor);
    throw DeviceError("{}", error.what());
  }
  close(sockets[1]);
}

WorkerProcess::~WorkerProcess() {
  close(socket_);
  close(stderrFile_);
}

WorkerProcess::ExitInfo WorkerProcess::waitForExit() {
  constexpr double timeoutMs = 5000;
  for (const Stopwatch stopwatch; !hasExited() && stopwatch.getElapsedMilliseconds() < timeoutMs;) usleep(1000);
  const auto termination = process_->pollTermination().value_or(Subprocess::Termination());
  // A launcher such as ssh or a shell reports a signal as exit status 128 plus the signal number.
  const int signal = termination.signal != 0 ? termination.signal : termination.exitStatus - 128;
  if (signal > 0 && signal < SIGRTMIN)
    return {signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL || signal == SIGABRT,
            sigdescr_np(signal)};
  std::array<char, 600> tail{};
  const off_t start = std::max<off_t>(0, lseek(stderrFile_, 0, SEEK_END) - std::ssize(tail));
  const std::string_view output = trimWhitespace(
      {tail.data(),
       static_cast<std::size_t>(std::max<ssize_t>(0, pread(stderrFile_, tail.data(), tail.size(), start)))});
  return {false,
          output.empty() ? fmt::format("exit status {}", termination.exitStatus)
                         : std::string(output.substr(output.rfind('\n') + 1)),
          termination.exitStatus};
}

void WorkerProcess::clearOutput() const { std::ignore = ftruncate(stderrFile_, 0); }

}  // namespace blascope

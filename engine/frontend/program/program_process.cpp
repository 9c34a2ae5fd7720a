#include "engine/frontend/program/program_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <csignal>
#include <system_error>
#include <thread>

#include "engine/core/base/error.h"
#include "engine/core/base/stopwatch.h"
#include "engine/core/base/text.h"

namespace blascope::program {
namespace {

constexpr Index maxOutputBytes = Index{256} << 20, maxStoredOutputBytes = Index{4} << 20;

Index getFileSize(const capture::FileDescriptor& file) { return lseek(file.get(), 0, SEEK_END); }

std::string readOutput(const capture::FileDescriptor& file) {
  const Index size = getFileSize(file);
  std::string text(std::clamp<Index>(size, 0, maxStoredOutputBytes), '\0');
  if (pread(file.get(), text.data(), text.size(), 0) != std::ssize(text)) return "";
  return size > maxStoredOutputBytes ? fmt::format("{}\n[{} more]\n", text, formatByteSize(size - std::ssize(text)))
                                     : text;
}

/// `transfer` is process_vm_readv or process_vm_writev.
bool transferBytes(auto transfer, pid_t pid, Address address, const std::byte* bytes, std::size_t size) {
  for (std::size_t offset = 0; offset < size;) {
    const iovec local{const_cast<std::byte*>(bytes) + offset, size - offset},
        remote{reinterpret_cast<void*>(address + offset), size - offset};  // NOLINT(performance-no-int-to-ptr)
    const ssize_t count = transfer(pid, &local, 1, &remote, 1, 0);
    if (count < 0 && (errno == EPERM || errno == ENOSYS))
      throw DeviceError("this system does not let Blascope access its child's memory (process_vm_readv: {})",
                        std::generic_category().message(errno));
    if (count <= 0) return false;
    offset += count;
  }
  return true;
}

}  // namespace

ProgramProcess::ProgramProcess(const std::string& executable, ProcessOptions options, Index controlOffset) try
    : options_(std::move(options)),
      standardOutput_(memfd_create("stdout", MFD_CLOEXEC)),
      standardError_(memfd_create("stderr", MFD_CLOEXEC)) {
  std::array<int, 2> sockets{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0)
    throw std::system_error(errno, std::generic_category(), "socketpair");
  channel_.emplace(sockets[0]);
  const capture::FileDescriptor programSocket(sockets[1]);
  std::vector<std::string> environment{fmt::format("{}={}", controlOffsetVariable, controlOffset)};
  for (char** entry = environ; *entry != nullptr; ++entry) environment.emplace_back(*entry);
  std::vector<std::string> command{executable};
  command.append_range(options_.arguments);
  process_.emplace(command,
                   SubprocessOptions{.descriptors = {{standardOutput_.get(), STDOUT_FILENO},
                                                     {standardError_.get(), STDERR_FILENO},
                                                     {programSocket.get(), channelDescriptor},
                                                     {getSharedMemoryFile(), sharedMemoryDescriptor}},
                                     .environment = std::move(environment),
                                     .hasSeparateGroup = true,
                                     .inputFile = options_.inputFile,
                                     .resourceLimits = {{RLIMIT_DATA, options_.maxMemoryBytes}, {RLIMIT_CORE, 0}}});
} catch (const std::system_error& error) {
  throw DeviceError("{}", error.what());
}

ProgramProcess::~ProgramProcess() { kill(-process_->getPid(), SIGKILL); }

bool ProgramProcess::receiveRequest(Request& request, const TaskContext& task) {
  const Stopwatch stopwatch;
  const std::span bytes = std::as_writable_bytes(std::span(&request, 1));
  for (std::size_t size = 0; size < bytes.size();) {
    task.throwIfStopped();
    pollfd channel{channel_->get(), POLLIN};
    const ssize_t count = poll(&channel, 1, 20) > 0 ? recv(channel.fd, &bytes[size], bytes.size() - size, 0) : -1;
    size += std::max<ssize_t>(count, 0);
    if (count <= 0 && process_->pollTermination()) return false;
    if (count == 0) std::this_thread::sleep_for(std::chrono::microseconds(200));
    if (elapsedSeconds_ + stopwatch.getElapsedMilliseconds() / 1000 > options_.timeoutSeconds)
      throw DeviceError("the program's own code ran for over {} s, which is the limit; --timeout raises it",
                        options_.timeoutSeconds);
    if (count < 0 && getFileSize(standardOutput_) + getFileSize(standardError_) > maxOutputBytes)
      throw DeviceError("the program printed over {}, which is the limit", formatByteSize(maxOutputBytes));
  }
  elapsedSeconds_ += stopwatch.getElapsedMilliseconds() / 1000;
  return true;
}

void ProgramProcess::sendReply(Reply reply, std::string_view output) {
  reply.outputSize = output.size();
  std::string message(reinterpret_cast<const char*>(&reply), sizeof reply);
  message += output;
  // A program that does not read its reply must not block the run.
  constexpr int timeoutMilliseconds = 5000;
  pollfd channel{channel_->get(), POLLOUT};
  for (std::string_view remaining = message; !remaining.empty();) {
    const ssize_t count = send(channel.fd, remaining.data(), remaining.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count >= 0)
      remaining.remove_prefix(count);
    else if (errno != EAGAIN)
      return;
    else if (poll(&channel, 1, timeoutMilliseconds) == 0)
      throw DeviceError("the program does not read Blascope's replies");
  }
}

void ProgramProcess::finish(capture::Run& run) {
  kill(-process_->getPid(), SIGKILL);
  std::optional<Subprocess::Termination> termination;
  while (!(termination = process_->pollTermination())) std::this_thread::sleep_for(std::chrono::microseconds(200));
  run.exitStatus = termination->exitStatus;
  run.signal = termination->signal;
  run.standardOutput = readOutput(standardOutput_);
  run.standardError = readOutput(standardError_);
}

bool ProgramProcess::readBytes(Address address, std::span<std::byte> bytes) {
  return transferBytes(process_vm_readv, process_->getPid(), address, bytes.data(), bytes.size());
}

bool ProgramProcess::writeBytes(Address address, std::span<const std::byte> bytes) {
  return transferBytes(process_vm_writev, process_->getPid(), address, bytes.data(), bytes.size());
}

}  // namespace blascope::program

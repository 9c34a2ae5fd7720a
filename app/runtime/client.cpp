#include "app/runtime/client.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <vector>

thread_local constinit std::uint32_t blascopeSite [[gnu::tls_model("initial-exec")]] = 0;

namespace blascope::runtime {
namespace {

pid_t programPid = 0;

[[noreturn]] void exitWithError(const char* message) {
  std::fprintf(stderr, "blascope runtime: %s\n", message);
  _exit(125);
}

void mapSharedMemory(program::Address address, std::size_t size, off_t offset) {
  void* const pointer = reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  if (offset < 0) return void(munmap(pointer, size));
  if (mmap(pointer, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED_NOREPLACE, program::sharedMemoryDescriptor,
           offset) == MAP_FAILED)
    exitWithError("cannot map shared memory");
}

void receiveBytes(void* target, std::size_t size) {
  for (auto* next = static_cast<char*>(target); size > 0;) {
    const ssize_t count = TEMP_FAILURE_RETRY(recv(program::channelDescriptor, next, size, MSG_WAITALL));
    if (count <= 0) _exit(125);  // Blascope has ended the run.
    next += count, size -= count;
  }
}

}  // namespace

void connectToChecker() {
  const char* const offset = std::getenv(program::controlOffsetVariable);
  if (offset == nullptr) exitWithError("this program runs only under `blascope check`");
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  programPid = getpid();
  mapSharedMemory(program::controlAddress, sizeof(program::ControlBlock), std::strtoll(offset, nullptr, 10));
  for (const int descriptor : {program::channelDescriptor, program::sharedMemoryDescriptor})
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  pthread_atfork(nullptr, nullptr, [] { programPid = 0; });
  setvbuf(stdout, nullptr, _IOLBF, 0);  // A crash must not lose what was printed.
}

std::int64_t sendRequest(const program::Request& request) {
  constexpr std::int64_t initializationError = 3;  // As in CUDA, a forked process cannot use its parent's context.
  if (programPid == 0) return initializationError;
  static std::recursive_mutex mutex;
  program::Reply reply;
  std::vector<char> output;
  const int savedErrno = errno;
  {
    const std::scoped_lock lock(mutex);
    if (TEMP_FAILURE_RETRY(send(program::channelDescriptor, &request, sizeof request, MSG_NOSIGNAL)) != sizeof request)
      _exit(125);
    receiveBytes(&reply, sizeof reply);
    output.resize(reply.outputSize);
    receiveBytes(output.data(), output.size());
    if (reply.mapSize > 0) mapSharedMemory(reply.mapAddress, reply.mapSize, reply.mapOffset);
  }
  if (!output.empty()) std::fwrite(output.data(), 1, output.size(), stdout);
  errno = savedErrno;
  return reply.result;
}

}  // namespace blascope::runtime

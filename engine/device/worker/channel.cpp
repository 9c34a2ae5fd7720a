#include "engine/device/worker/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "engine/core/base/stopwatch.h"

namespace blascope {
namespace {

template <class Bytes>
void advanceSpan(Bytes& bytes, ssize_t transferredBytes) {
  if (transferredBytes == 0 || (transferredBytes < 0 && errno != EINTR && errno != EAGAIN)) throw ConnectionLost();
  if (transferredBytes > 0) bytes = bytes.subspan(transferredBytes);
}

}  // namespace

void Channel::waitForEvent(int descriptor, short event) const {
  constexpr int pollIntervalMs = 20;
  pollfd pollEntry{descriptor, event, 0};
  const Stopwatch idleTimer;
  do {
    if (onWait_) onWait_(idleTimer.getElapsedMilliseconds());
  } while (poll(&pollEntry, 1, onWait_ ? pollIntervalMs : -1) <= 0);
}

void Channel::sendBytes(std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    waitForEvent(output_, POLLOUT);
    // The client's end is a socket, which must not raise SIGPIPE if the worker dies. The worker's may be a pipe.
    const ssize_t sentBytes = ::send(output_, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    advanceSpan(bytes, sentBytes < 0 && errno == ENOTSOCK ? write(output_, bytes.data(), bytes.size()) : sentBytes);
  }
}

void Channel::receiveBytes(std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    waitForEvent(input_, POLLIN);
    advanceSpan(bytes, read(input_, bytes.data(), bytes.size()));
  }
}

}  // namespace blascope

#pragma once

#include <functional>
#include <span>
#include <stdexcept>
#include <string>

#include "engine/core/base/index.h"

namespace blascope {

struct ConnectionLost : std::runtime_error {
  ConnectionLost() : std::runtime_error("the connection to the worker was lost") {}
};

/// A byte stream to the other process. sendBytes() and receiveBytes() throw ConnectionLost.
class Channel {
 public:
  /// Called every few milliseconds with the time since the last transfer. It may throw.
  using WaitCallback = std::function<void(double idleMilliseconds)>;

  Channel(int input, int output, WaitCallback onWait = {})
      : input_(input), output_(output), onWait_(std::move(onWait)) {}

  void sendBytes(std::span<const std::byte> bytes) const;
  void receiveBytes(std::span<std::byte> bytes) const;

 private:
  void waitForEvent(int descriptor, short event) const;

  int input_, output_;
  WaitCallback onWait_;
};

}  // namespace blascope

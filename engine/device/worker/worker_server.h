#pragma once

#include <span>

#include "engine/device/worker/protocol.h"

namespace blascope {

/// The source and target of one buffer's bytes. Either may be absent.
struct Transfer {
  const std::byte* source = nullptr;
  std::byte* target = nullptr;
  const FillSpec* fill = nullptr;  ///< What the backend generates in place of `source`.
};

/// The backend on which a worker process runs its requests.
class WorkerBackend {
 public:
  virtual ~WorkerBackend() = default;

  virtual DeviceInfo getInfo() const = 0;
  /// Throws DeviceError. After a result with the status `crash` or `timeout`, the worker exits.
  virtual RunResult run(const RunRequest& request, std::span<const Transfer> transfers) = 0;
  /// Starts any slow setup of getArrayReader() in the background.
  virtual void prepareArrayReader() {}
  /// Reads the buffers as the last run left them.
  virtual ArrayReader& getArrayReader() = 0;

  /// Returns whether the memory is now pinned for fast copies.
  virtual bool pinMemory(std::span<std::byte> /*memory*/) { return false; }
  virtual void unpinMemory(std::byte* /*memory*/) {}
};

/// Serves requests on standard input and output until the client disconnects. Returns the exit status.
int serveWorker(const std::function<std::unique_ptr<WorkerBackend>()>& makeBackend);

}  // namespace blascope

#include "engine/device/worker/worker_server.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <thread>

#include "engine/core/base/error.h"
#include "engine/device/worker/worker_process.h"

namespace blascope {
namespace {

class WorkerSession {
 public:
  WorkerSession(const Channel& channel, WorkerBackend& backend) : channel_(channel), backend_(backend) {}

  /// Returns whether the worker can take another request.
  bool handleRequest() {
    using Kind = protocol::BufferLocation::Kind;
    const auto request = protocol::receiveMessage<protocol::Request>(channel_);
    const std::vector<Buffer>& buffers = request.run.buffers;
    unmapUnused(request.sharedInUse);
    // Pinning costs more than one pageable copy saves, so memory that is likely used once is not pinned.
    shouldPin_ = hasHandledRequest_ && request.run.sampling.maxMilliseconds == 0;

    std::erase_if(cachedBuffers_,
                  [&](const auto& entry) { return !std::ranges::binary_search(request.cachedInUse, entry.first); });
    std::size_t fillSpecIndex = 0;
    std::vector<ConstHostBufferPtr> inlineOutputs;
    std::vector<Transfer> transfers(buffers.size());
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      const protocol::BufferLocation& source = request.sources.at(i);
      if (source.kind == Kind::inlined) {
        const auto hostBuffer = HostBuffer::allocate(buffers[i].size);
        channel_.receiveBytes(hostBuffer->getBytes());
        cachedBuffers_.emplace(source.id, hostBuffer);
      }
      if (source.kind == Kind::generated)
        cachedBuffers_.emplace(source.id,
                               generateBuffer(request.fillSpecs.at(fillSpecIndex++), HostBuffer::Sharing::local, {}));
      if (source.kind == Kind::shared)
        transfers[i].source = mapSharedMemory(source);
      else if (source.kind != Kind::none)
        transfers[i].source = cachedBuffers_.at(source.id)->data();
      transfers[i].target = getTargetMemory(request.targets.at(i), buffers[i].size, inlineOutputs).data();
    }
    for (const auto& [buffer, fill] : request.preview.fills) transfers.at(buffer).fill = &fill;
    const std::span<std::byte> samples =
        getTargetMemory(request.previewTarget, request.preview.samples.getSampleBytes(), inlineOutputs);
    hasHandledRequest_ = true;

    protocol::Reply reply;
    try {
      if (request.previewTarget.kind != Kind::none) backend_.prepareArrayReader();
      reply.result = backend_.run(request.run, transfers);
      if (!samples.empty() && reply.result.status == Status::success)
        sampleFormulas(request.preview.samples, backend_.getArrayReader(), samples, {});
      reply.isExiting = reply.result.status == Status::crash || reply.result.status == Status::timeout;
    } catch (const DeviceError& error) {
      reply.error = error.what();
      reply.isExiting = true;
    }
    protocol::sendMessage(channel_, reply);
    if (reply.isExiting) return false;
    for (const ConstHostBufferPtr& bytes : inlineOutputs) channel_.sendBytes(bytes->getBytes());
    trimBufferPool();
    return true;
  }

 private:
  struct Mapping {
    std::span<std::byte> memory;
    bool triedPinning = false, pinned = false;
  };

  std::byte* mapSharedMemory(const protocol::BufferLocation& location) {
    Mapping& mapping = mappings_[location.id];
    if (mapping.memory.empty()) {
      void* data = mmap(nullptr, location.capacity, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, workerSharedFile,
                        location.id);
      if (data == MAP_FAILED) throw std::bad_alloc();
      mapping.memory = {static_cast<std::byte*>(data), static_cast<std::size_t>(location.capacity)};
    }
    if (shouldPin_ && !std::exchange(mapping.triedPinning, true)) mapping.pinned = backend_.pinMemory(mapping.memory);
    return mapping.memory.data();
  }

  /// Appends the buffer of an inline `target` to `inlineOutputs`.
  std::span<std::byte> getTargetMemory(const protocol::BufferLocation& target, Index size,
                                       std::vector<ConstHostBufferPtr>& inlineOutputs) {
    using Kind = protocol::BufferLocation::Kind;
    if (target.kind == Kind::shared) return {mapSharedMemory(target), static_cast<std::size_t>(size)};
    if (target.kind != Kind::inlined) return {};
    const auto hostBuffer = HostBuffer::allocate(size);
    inlineOutputs.push_back(hostBuffer);
    return hostBuffer->getBytes();
  }

  void unmapUnused(const std::vector<Index>& offsetsInUse) {
    std::erase_if(mappings_, [&](const auto& entry) {
      const auto& [offset, mapping] = entry;
      if (std::binary_search(offsetsInUse.begin(), offsetsInUse.end(), offset)) return false;
      if (mapping.pinned) backend_.unpinMemory(mapping.memory.data());
      munmap(mapping.memory.data(), mapping.memory.size());
      return true;
    });
  }

  const Channel& channel_;
  WorkerBackend& backend_;
  std::map<Index, Mapping> mappings_;
  std::map<Index, ConstHostBufferPtr> cachedBuffers_;
  bool hasHandledRequest_ = false, shouldPin_ = false;
};

/// Exits when the client disconnects, so that a call that never returns leaves no orphan process.
void exitOnDisconnect(int input) {
  std::thread([input] {
    pollfd pollEntry{input, POLLRDHUP, 0};
    while (poll(&pollEntry, 1, -1) <= 0) {
    }
    _exit(0);
  }).detach();
}

}  // namespace

int serveWorker(const std::function<std::unique_ptr<WorkerBackend>()>& makeBackend) {
  prctl(PR_SET_DUMPABLE, 0);  // Crashes are expected here, and a CUDA process's core dump takes gigabytes.
  // cuBLAS and kernels print to standard output, so the protocol uses a duplicate descriptor.
  const Channel channel(STDIN_FILENO, dup(STDOUT_FILENO));
  dup2(STDERR_FILENO, STDOUT_FILENO);
  try {
    const std::string handshakeLine = fmt::format("{}{}\n", protocol::handshakePrefix, protocol::version);
    channel.sendBytes(std::as_bytes(std::span(handshakeLine)));
    exitOnDisconnect(STDIN_FILENO);
    std::unique_ptr<WorkerBackend> backend;
    try {
      backend = makeBackend();
    } catch (const DeviceError& error) {
      protocol::sendMessage(channel, protocol::Handshake{.error = error.what()});
      return 1;
    }
    protocol::sendMessage(channel, protocol::Handshake{backend->getInfo()});
    WorkerSession session(channel, *backend);
    while (session.handleRequest()) {
    }
    _exit(0);  // Skips cleanup, since the CUDA context is unusable.
  } catch (const ConnectionLost&) {
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "blascope-worker: {}\n", error.what());
    return 1;
  }
}

}  // namespace blascope

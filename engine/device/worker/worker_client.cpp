#include "engine/device/worker/worker_client.h"

#include <algorithm>
#include <bit>
#include <map>
#include <optional>

#include "engine/core/base/error.h"
#include "engine/core/base/text.h"
#include "engine/device/worker/protocol.h"
#include "engine/device/worker/remote.h"
#include "engine/device/worker/worker_process.h"

namespace blascope {
namespace {

using protocol::BufferLocation;

struct WorkerTimeout {};

/// The last line of remote output, truncated and sanitized for a terminal.
std::string getLastLine(std::string_view text) {
  constexpr std::size_t maxLength = 300;
  text = trimWhitespace(text);
  return replaceControlCharacters(text.substr(text.rfind('\n') + 1, maxLength), "");
}

/// Validates the worker's indices and sizes against `request` before they are used.
void sanitizeResult(RunResult& result, const RunRequest& request) {
  std::erase_if(result.outOfBoundsWrites,
                [&](int buffer) { return buffer < 0 || buffer >= std::ssize(request.buffers); });
  if (result.failedStep < 0 || result.failedStep >= std::ssize(request.steps)) result.failedStep = -1;
  KernelReport& kernel = result.kernel;
  if (kernel.failedLaunch >= std::ssize(listActions<Launch>(request.steps))) kernel.failedLaunch = -1;
  kernel.traits.minStoreBytes = std::bit_floor<unsigned>(std::clamp(kernel.traits.minStoreBytes, 1, 16));
}

class WorkerClient final : public Device {
 public:
  WorkerClient(std::vector<std::string> command, bool shareMemory, double timeoutSeconds, const TaskContext& task)
      : command_(std::move(command)),
        host_(parseRemoteCommand(command_).destination),
        shareMemory_(shareMemory),
        timeoutSeconds_(timeoutSeconds) {
    ensureReady(task);
  }

  const DeviceInfo& getInfo() const override { return info_; }
  HostBuffer::Sharing getSharing() const override {
    return shareMemory_ ? HostBuffer::Sharing::sharedWithWorker : HostBuffer::Sharing::local;
  }

  std::vector<std::string> getLocalWorkerCommand() const override {
    return shareMemory_ ? command_ : std::vector<std::string>{};
  }

  RunResult run(const RunRequest& request, const TaskContext& task) override {
    // An external kill is not caused by the calls, so the request is retried once.
    for (bool isLastAttempt = false;; isLastAttempt = true) {
      ensureReady(task);
      try {
        return executeRequest(request, task);
      } catch (const ConnectionLost&) {
        const WorkerProcess::ExitInfo exitInfo = process_->waitForExit();
        restartWorker();
        if (exitInfo.faulted) return makeFailureResult(request, Status::crash, exitInfo.message);
        if (isLastAttempt && isSshFailure(exitInfo))
          throw DeviceError("the connection to {} was lost: {}", host_, getLastLine(exitInfo.message));
        if (isLastAttempt) throw DeviceError("{} stopped: {}", describeWorker(), getLastLine(exitInfo.message));
      } catch (const WorkerTimeout&) {
        restartWorker();
        return makeFailureResult(request, Status::timeout, fmt::format("no response within {} s", timeoutSeconds_));
      } catch (const Cancelled&) {
        restartWorker();
        throw;
      }
    }
  }

 private:
  static RunResult makeFailureResult(const RunRequest& request, Status status, std::string fault) {
    return {.status = status,
            .fault = std::move(fault),
            .outputBuffers = std::vector<ConstHostBufferPtr>(request.buffers.size())};
  }

  Channel makeChannel(const TaskContext& task) const {
    return {process_->getSocket(), process_->getSocket(), [&task, this](double idleMilliseconds) {
              if (task.isAborted()) throw Cancelled();
              if (idleMilliseconds > 1000 * timeoutSeconds_) throw WorkerTimeout();
            }};
  }

  std::string describeWorker() const { return host_.empty() ? "the worker" : "the worker on " + host_; }
  bool isSshFailure(const WorkerProcess::ExitInfo& exitInfo) const {
    return !host_.empty() && exitInfo.exitStatus == 255;
  }

  std::string formatStartupError(const WorkerProcess::ExitInfo& exitInfo) const {
    constexpr int commandNotFoundStatus = 127;
    const std::string cause = getLastLine(exitInfo.message);
    if (isSshFailure(exitInfo) && !info_.name.empty())
      return fmt::format("the connection to {} was lost, and reconnecting failed: {}", host_, cause);
    if (isSshFailure(exitInfo))
      return fmt::format("cannot connect to {0}: {1} (`ssh {0}` must log in without prompting)", host_, cause);
    if (!host_.empty() && exitInfo.exitStatus == commandNotFoundStatus && !cause.contains("shared librar"))
      return fmt::format(
          "{} has no worker ({}): install Blascope there, or give the worker's path with --remote-worker", host_,
          cause);
    return fmt::format("{} did not start: {}{}", describeWorker(), cause, formatReceivedOutput());
  }

  std::string formatReceivedOutput() const {
    const std::string line = getLastLine(received_);
    return line.empty() ? "" : fmt::format(" (it printed \"{}\")", line);
  }

  /// The new worker starts up while the user reads the verdict.
  void restartWorker() {
    handshakeDone_ = false;
    cachedBuffers_.clear();
    process_.emplace(command_, shareMemory_);
  }

  void ensureReady(const TaskContext& task) {
    if (!process_ || process_->hasExited()) restartWorker();
    if (handshakeDone_) return;
    try {
      receiveHandshake(makeChannel(task));
      handshakeDone_ = true;
    } catch (const ConnectionLost&) {
      const std::string errorMessage = formatStartupError(process_->waitForExit());
      process_.reset();
      throw DeviceError("{}", errorMessage);
    } catch (const WorkerTimeout&) {
      process_.reset();
      throw DeviceError("{} did not respond within {} s{}", describeWorker(), timeoutSeconds_, formatReceivedOutput());
    } catch (...) {
      process_.reset();
      throw;
    }
  }

  void receiveHandshake(const Channel& channel) {
    constexpr std::size_t maxBannerLength = 1 << 16;  // A login shell may print before the worker starts.
    received_.clear();
    std::size_t start = std::string::npos;
    while (start == std::string::npos || received_.back() != '\n') {
      if (received_.size() > maxBannerLength)
        throw DeviceError("the program started as {} is not a Blascope worker{}", describeWorker(),
                          formatReceivedOutput());
      received_ += ' ';
      channel.receiveBytes(std::as_writable_bytes(std::span(&received_.back(), 1)));
      if (received_.ends_with(protocol::handshakePrefix)) start = received_.size();
    }
    const std::string workerVersion = std::exchange(received_, "").substr(start);
    if (workerVersion.ends_with("\r\n"))
      throw DeviceError("{} was given a terminal, which corrupts binary data: remove the launcher's -t or --pty",
                        describeWorker());
    if (workerVersion != fmt::format("{}\n", protocol::version))
      throw DeviceError("{} uses protocol {}, and this program {}: install the same Blascope on both sides",
                        describeWorker(), getLastLine(workerVersion), protocol::version);
    const auto handshake = protocol::receiveMessage<protocol::Handshake>(channel);
    const std::string hostLabel = host_.empty() ? "" : "on " + host_;
    if (!handshake.error.empty())
      throw DeviceError("{}{}{}", hostLabel, hostLabel.empty() ? "" : ": ", getLastLine(handshake.error));
    if (!info_.name.empty()) return;  // Other threads may be reading `info_` when a worker is restarted.
    info_ = handshake.info;
    info_.capabilities.computesPreviews = true;
    if (!hostLabel.empty()) info_.detail = hostLabel + ", " + info_.detail;
  }

  BufferLocation getLocation(const HostBuffer* hostBuffer) const {
    if (hostBuffer == nullptr) return {};
    const HostBuffer::Region& region = hostBuffer->getRegion();
    if (shareMemory_ && region.sharedOffset >= 0)
      return {BufferLocation::Kind::shared, region.sharedOffset, region.capacity};
    return {BufferLocation::Kind::inlined, hostBuffer->getSerial()};
  }

  /// Each buffer is sent at most once, and not at all if the worker can generate it.
  BufferLocation getSourceLocation(const ConstHostBufferPtr& bytes, protocol::Request& message) {
    BufferLocation location = getLocation(bytes.get());
    if (location.kind != BufferLocation::Kind::inlined) return location;
    if (!cachedBuffers_.emplace(location.id, bytes).second) return {BufferLocation::Kind::cached, location.id};
    if (const FillSpec* fillSpec = findFillSpec(bytes); fillSpec != nullptr && !shareMemory_) {
      message.fillSpecs.push_back(*fillSpec);
      location.kind = BufferLocation::Kind::generated;
    }
    return location;
  }

  RunResult executeRequest(const RunRequest& request, const TaskContext& task) {
    protocol::Request message{request};
    std::vector<std::shared_ptr<HostBuffer>> targets;
    for (const Buffer& buffer : request.buffers) {
      targets.push_back(buffer.readBack ? HostBuffer::allocate(buffer.size, getSharing()) : nullptr);
      message.targets.push_back(getLocation(targets.back().get()));
    }
    std::shared_ptr<HostBuffer> samples;
    if (request.preview) {
      message.preview = *request.preview;
      samples = HostBuffer::allocate(message.preview.samples.getSampleBytes(), getSharing());
      message.previewTarget = getLocation(samples.get());
    }
    std::erase_if(cachedBuffers_, [](const auto& entry) { return entry.second.expired(); });
    for (const auto& entry : cachedBuffers_) message.cachedInUse.push_back(entry.first);
    for (const Buffer& buffer : request.buffers) message.sources.push_back(getSourceLocation(buffer.bytes, message));
    message.sharedInUse = getLiveSharedOffsets();
    process_->clearOutput();

    const Channel channel = makeChannel(task);
    protocol::sendMessage(channel, message);
    for (std::size_t i = 0; i < targets.size(); ++i)
      if (message.sources[i].kind == BufferLocation::Kind::inlined)
        channel.sendBytes(request.buffers[i].bytes->getBytes());
    protocol::Reply reply = receiveReply(channel);
    if (reply.isExiting) restartWorker();
    if (!reply.error.empty()) throw DeviceError("{}", reply.error);
    if (reply.isExiting)
      return makeFailureResult(request, reply.result.status == Status::timeout ? Status::timeout : Status::crash,
                               reply.result.fault);
    for (std::size_t i = 0; i < targets.size(); ++i)
      if (message.targets[i].kind == BufferLocation::Kind::inlined) channel.receiveBytes(targets[i]->getBytes());
    if (message.previewTarget.kind == BufferLocation::Kind::inlined) channel.receiveBytes(samples->getBytes());

    RunResult& result = reply.result;
    if (result.status == Status::success) result.previewSamples = samples;
    result.outputBuffers.assign(targets.begin(), targets.end());
    sanitizeResult(result, request);
    return result;
  }

  protocol::Reply receiveReply(const Channel& channel) {
    try {
      return protocol::receiveMessage<protocol::Reply>(channel);
    } catch (const DeviceError&) {
      process_.reset();  // The stream is out of sync.
      throw;
    }
  }

  std::vector<std::string> command_;
  std::string host_;  ///< Empty unless ssh is the launcher.
  bool shareMemory_;
  double timeoutSeconds_;
  std::optional<WorkerProcess> process_;
  bool handshakeDone_ = false;
  std::string received_;  ///< The output received before the handshake.
  /// Keyed by serial: the buffers that the worker caches while the client references them.
  std::map<Index, std::weak_ptr<const HostBuffer>> cachedBuffers_;
  DeviceInfo info_;
};

}  // namespace

std::unique_ptr<Device> connectToWorker(std::vector<std::string> command, bool shareMemory, double timeoutSeconds,
                                        const TaskContext& task) {
  return std::make_unique<WorkerClient>(std::move(command), shareMemory, timeoutSeconds, task);
}

}  // namespace blascope

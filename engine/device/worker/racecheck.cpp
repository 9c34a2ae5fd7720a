#include "engine/device/worker/racecheck.h"

#include <sys/socket.h>
#include <unistd.h>

#include <sstream>

#include "engine/core/base/files.h"
#include "engine/core/base/stopwatch.h"
#include "engine/core/base/temporary_directory.h"
#include "engine/core/base/text.h"
#include "engine/device/worker/protocol.h"
#include "engine/device/worker/worker_process.h"
#include "engine/model/kernel/ptx.h"

namespace blascope {
namespace {

/// The sanitizer's report is complete only after its worker exits, so this sends one request and closes the connection.
void runSingleRequest(const RunRequest& request, const std::vector<std::string>& command, const TaskContext& task) {
  static constexpr double timeoutSeconds = 20;
  // If only the sanitizer is killed during startup, its helper process spins forever.
  WorkerProcess process(command, false, WorkerProcess::ProcessGroup::separate);
  const Channel channel(process.getSocket(), process.getSocket(), [&task, stopwatch = Stopwatch()](double) {
    task.throwIfStopped();
    if (stopwatch.getElapsedMilliseconds() > 1000 * timeoutSeconds)
      throw DeviceError("timed out after {} s", timeoutSeconds);
  });
  for (std::string received; !received.ends_with(fmt::format("{}{}\n", protocol::handshakePrefix, protocol::version));)
    channel.receiveBytes(std::as_writable_bytes(std::span(&(received += ' ').back(), 1)));
  if (const auto handshake = protocol::receiveMessage<protocol::Handshake>(channel); !handshake.error.empty())
    throw DeviceError("{}", handshake.error);

  protocol::Request message{request};
  message.run.kernel.timeoutSeconds = 0;
  message.targets.resize(request.buffers.size());
  for (const Buffer& buffer : request.buffers)
    message.sources.push_back(
        buffer.bytes ? protocol::BufferLocation{protocol::BufferLocation::Kind::inlined, buffer.bytes->getSerial()}
                     : protocol::BufferLocation{});
  protocol::sendMessage(channel, message);
  for (const Buffer& buffer : request.buffers)
    if (buffer.bytes) channel.sendBytes(buffer.bytes->getBytes());
  const auto reply = protocol::receiveMessage<protocol::Reply>(channel);
  if (reply.isExiting) throw DeviceError("{}{}", reply.error, reply.result.fault);
  shutdown(process.getSocket(), SHUT_WR);
  process.waitForExit();
}

}  // namespace

std::string findSanitizer() {
  const char* path = std::getenv("PATH");
  std::istringstream directories(fmt::format("{}:/usr/local/cuda/bin", path != nullptr ? path : ""));
  for (std::string directory; std::getline(directories, directory, ':');)
    if (directory.starts_with('/') && access((directory += "/compute-sanitizer").c_str(), X_OK) == 0) return directory;
  return "";
}

RacecheckResult parseRacecheck(std::string_view log) {
  constexpr std::size_t maxRaces = 16;
  RacecheckResult result;
  SharedRace race;
  std::istringstream lines{std::string(log)};
  for (std::string text; std::getline(lines, text);) {
    const auto containsText = [&](std::string_view pattern) { return text.contains(pattern); };
    const std::size_t fileNameIndex = text.rfind(kernelFileName);
    const int line =
        fileNameIndex == std::string::npos ? 0 : std::atoi(text.c_str() + fileNameIndex + kernelFileName.size() + 1);
    if (containsText("Race reported between"))
      race = {.line = line, .isWrite = containsText("Write access")};
    else if (containsText(" and ") && containsText(" access at ") && result.races.size() < maxRaces)
      result.races.push_back({race.line, line, race.isWrite, containsText("Write access")});
    else if (containsText("Error: ") && result.skipReason.empty())
      result.skipReason = "compute-sanitizer reported " + text.substr(text.find("Error: ") + 7);
  }
  if (result.skipReason.empty() && !log.contains("RACECHECK SUMMARY"))
    result.skipReason = "compute-sanitizer gave no report";
  if (!result.races.empty()) result.skipReason.clear();
  return result;
}

RacecheckResult checkSharedRaces(const RunRequest& request, const std::vector<std::string>& workerCommand,
                                 const TaskContext& task) {
  if (workerCommand.empty()) return {.skipReason = "compute-sanitizer is used only with this machine's own GPU"};
  const std::string sanitizer = findSanitizer();
  if (sanitizer.empty()) return {.skipReason = "compute-sanitizer is not installed"};
  try {
    // A killed compute-sanitizer does not remove its pipes from TMPDIR.
    const TemporaryDirectory directory;
    const std::string logPath = directory.getPath("log");
    std::vector<std::string> command{
        "env", "TMPDIR=" + directory.getPath("."), sanitizer, "--tool", "racecheck", "--log-file", logPath};
    command.append_range(workerCommand);
    runSingleRequest(request, command, task);
    return parseRacecheck(readFile(logPath, Index{64} << 20));
  } catch (const std::runtime_error& error) {
    return {.skipReason = fmt::format("compute-sanitizer failed: {}", error.what())};
  }
}

}  // namespace blascope

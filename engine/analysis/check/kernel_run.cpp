#include "engine/analysis/check/kernel_run.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "engine/analysis/check/budget.h"
#include "engine/analysis/check/kernel_probes.h"
#include "engine/analysis/check/kernel_record.h"
#include "engine/analysis/check/kernel_simulation.h"
#include "engine/core/base/text.h"
#include "engine/core/matrix/number.h"
#include "engine/device/cpu/model.h"
#include "engine/device/worker/racecheck.h"
#include "engine/model/kernel/source.h"

namespace blascope {
namespace {

/// "line 12: kernel, line 3", where the case came from a file.
std::string formatLocation(const Case& source, const std::string& key, int line) {
  if (line == 0) return key;
  return fmt::format("{}{}, line {}", source.lines.formatPrefix(key, line - 1), key, line);
}

InputError makeLaunchError(const ResolvedCase& resolved, int step, std::string_view cause) {
  const int line = resolved.program.launchSites[resolved.program.steps[step].site].line;
  InputError error("{}: {}", formatLocation(resolved.source, "code", line), cause);
  error.line = line;
  return error;
}

/// An out-of-bounds access within its operand's guard zone does not fault.
bool wouldFault(const Hazard& hazard, const RunRequest& request) {
  if (hazard.kind != Hazard::Kind::outOfBounds) return hazard.kind == Hazard::Kind::fault;
  const Buffer& buffer = request.buffers[hazard.access.buffer];
  return buffer.memory == MemorySpace::host || hazard.threads->maxOverrunBytes > getGuardBytes(buffer);
}

simulator::Site makeSite(int line, std::optional<simulator::AccessKind> access = {}) {
  return {.location = {.line = line}, .access = access};
}

LaunchFault toLaunchFault(const SharedRace& race) {
  using enum simulator::AccessKind;
  return {{simulator::FaultKind::race, makeSite(race.line, race.isWrite ? store : load),
           makeSite(race.otherLine, race.otherIsWrite ? store : load),
           simulator::MemoryObject{simulator::AddressSpace::shared}}};
}

}  // namespace

KernelRequest makeKernelRequest(const ResolvedCase& resolved) {
  if (!resolved.program.hasLaunches()) return {};
  constexpr double minOperationsPerSecond = 2e7;  // The throughput if a single thread does all the work.
  return {.source = resolved.source.kernel,

          .timeoutSeconds = std::min(30.0, std::floor(3 + estimateWorkload(resolved) / minOperationsPerSecond))};
}

KernelRun::KernelRun(const ResolvedCase& resolved, Device& device, const TaskContext& task)
    : resolved_(resolved), device_(device), task_(task) {
  constexpr std::size_t maxSourceBytes = 1 << 20;
  kernel_.launchSteps = listStepIndices<Launch>(resolved.program.steps);
  const Launch& first = resolved.program.steps[kernel_.launchSteps[0]].getLaunch();
  if (trimWhitespace(resolved.source.kernel).empty())
    throw makeLaunchError(resolved, kernel_.launchSteps[0],
                          fmt::format("it launches {}, but the case has no kernel source", first.name));
  if (resolved.source.kernel.size() > maxSourceBytes)
    throw InputError("kernel: the limit is {}", formatByteSize(maxSourceBytes));
  task.beginStage("Compiling");
  RunRequest compilation{.kernel = makeKernelRequest(resolved)};
  compilation.kernel.compileOnly = true;
  for (const int step : kernel_.launchSteps) compilation.steps.push_back(resolved.program.steps[step]);
  const RunResult result = device.run(compilation, task);
  if (result.status != Status::success) throw DeviceError("the compiler stopped: {}", result.fault);
  kernel_.report = result.kernel;
  kernel_.operandAccesses.resize(resolved.operands.size());
  if (!kernel_.report.signatures.empty() && !kernel_.report.errors.empty())  // The source compiled despite the errors.
    kernel_.faults.push_back(
        {{simulator::FaultKind::uninitializedVariable, makeSite(std::exchange(kernel_.report.errors, {})[0].line)}});
  requireCompiled();
}

void KernelRun::requireCompiled() const {
  const std::vector<Step>& steps = resolved_.program.steps;
  std::vector<std::string> messages;
  for (const CompileError& error : kernel_.report.errors) {
    if (error.launch >= 0 && error.launch < std::ssize(kernel_.launchSteps)) {
      const int step = kernel_.launchSteps[error.launch];
      const std::vector<std::string> kernelNames = findKernelNames(resolved_.source.kernel);
      throw makeLaunchError(
          resolved_, step,
          fmt::format("cannot launch {}: {}. The source has {}", steps[step].getLaunch().name, error.text,
                      kernelNames.empty() ? "no __global__ function" : formatList(kernelNames)));
    }
    messages.push_back(fmt::format("{}: {}", formatLocation(resolved_.source, "kernel", error.line), error.text));
  }
  if (!messages.empty()) throw InputError("{}", joinStrings(messages, "\n"));
  for (const int step : kernel_.launchSteps) {
    try {
      packArguments(steps[step].getLaunch(), kernel_.report.getSignature(steps[step].getLaunch().name));
    } catch (const InputError& error) {
      throw makeLaunchError(resolved_, step, error.what());
    }
  }
}

RunResult KernelRun::runOnDevice(const RunRequest& request) {
  task_.throwIfStopped();
  RunResult result = device_.run(request, task_);
  if (result.kernel.failedLaunch >= 0 && result.kernel.failedLaunch < std::ssize(kernel_.launchSteps)) {
    kernel_.report.failedLaunch = result.kernel.failedLaunch;
    kernel_.report.launchError = result.kernel.launchError;
  }
  return result;
}

RunResult KernelRun::run(RunRequest request, const AccessAnalysis& analysis) {
  request_ = std::move(request);
  request_.kernel = makeKernelRequest(resolved_);
  kernel_.lacksSharedMemory = kernel_.report.traits.usesDynamicSharedMemory &&
                              std::ranges::all_of(listActions<Launch>(request_.steps),
                                                  [](const Launch& launch) { return launch.sharedBytes == 0; });
  if (device_.getInfo().capabilities.simulatesKernels) return runOnSimulator();
  // An out-of-bounds access is attributed to the nearest operand, so space the operands far apart.
  for (Buffer& buffer : request_.buffers)
    buffer.outOfBoundsBytes = std::max({buffer.outOfBoundsBytes, 4 * buffer.size, Index{1} << 20});
  RunResult result;
  if (!recordAccesses(analysis, result)) return result;

  for (std::size_t i = 0; i < request_.buffers.size(); ++i)
    if (request_.buffers[i].bytes && (!kernel_.isRecorded || !kernel_.operandAccesses[i].written.empty()))
      request_.buffers[i].readBack = true;
  kernel_.report.failedLaunch = -1;
  result = runOnDevice(request_);
  if (!hazards_.empty()) result.outOfBoundsWrites.clear();  // The recorded hazards are more detailed.
  isSafe_ = result.status == Status::success;
  if (isSafe_) checkDeterminism(result);
  if (isSafe_ && kernel_.report.traits.usesSharedMemory && kernel_.isRecorded && hazards_.empty() &&
      !kernel_.isUndefined())
    checkUninitializedSharedMemory(result);
  return result;
}

/// One run gives both the result and every check: the simulator is deterministic, and suppresses invalid accesses.
RunResult KernelRun::runOnSimulator() {
  task_.beginStage("Simulating");
  request_ = makeSimulationRequest(std::move(request_), resolved_);
  for (Buffer& buffer : request_.buffers) buffer.readBack |= buffer.bytes != nullptr;
  RunResult result = runOnDevice(request_);
  hazards_ = readSimulation(*result.simulation, resolved_, kernel_);
  kernel_.isRecorded = result.status != Status::crash && result.status != Status::timeout && !kernel_.partialLaunch;
  isSafe_ = result.status == Status::success && !kernel_.partialLaunch;
  return result;
}

/// Returns whether the kernel is safe to run without the recorder. If not, `result` is the final result.
bool KernelRun::recordAccesses(const AccessAnalysis& analysis, RunResult& result) {
  RunRequest recording = makeRecordingRequest(request_, resolved_, analysis, device_.getInfo(), kernel_);
  result = runOnDevice(recording);
  if (result.status == Status::crash || result.status == Status::timeout) return false;
  if (!result.kernel.recordingError.empty()) {
    kernel_.skippedChecks = {fmt::format("Accesses were not recorded: {}.", result.kernel.recordingError)};
    return true;
  }
  const bool isComplete = readRecording(recording, result, resolved_, kernel_, hazards_);
  kernel_.isRecorded = isComplete && kernel_.report.traits.untracedWrites.empty();
  if (!isComplete)
    kernel_.skippedChecks.emplace_back(
        "Only the first accesses were recorded: recording them all would take too long.");
  addSkippedChecks();
  result.outputBuffers.resize(request_.buffers.size());
  std::erase_if(result.outOfBoundsWrites, [&](int buffer) { return buffer >= std::ssize(request_.buffers); });
  result.times = {};  // The times include the recorder's overhead.
  return std::ranges::none_of(hazards_, [&](const Hazard& hazard) { return wouldFault(hazard, request_); });
}

void KernelRun::addSkippedChecks() {
  const KernelTraits& traits = kernel_.report.traits;
  for (const std::string& instruction : {traits.untracedReads, traits.untracedWrites})
    if (!instruction.empty())
      kernel_.skippedChecks.push_back(fmt::format("Accesses by {} were not recorded.", instruction));
  if (traits.hasFences)
    kernel_.skippedChecks.emplace_back(
        "Races in global memory were not checked: the kernel orders its threads with fences.");
  else if (traits.hasCustomBarriers)
    kernel_.skippedChecks.emplace_back(
        "Races in global memory were checked only between blocks: the kernel has custom barriers.");
}

void KernelRun::checkDeterminism(const RunResult& first) {
  const int runCount = estimateWorkload(resolved_) < 1e6 ? 3 : 1;
  for (int run = 0; run < runCount && kernel_.nondeterministicOperand < 0; ++run) {
    const RunResult rerun = runOnDevice(request_);
    if (rerun.status != Status::success)
      return void(kernel_.nondeterministicOperand = resolved_.specification[0].target);
    for (const Assignment& assignment : resolved_.specification)
      if (const ConstHostBufferPtr& bytes = first.outputBuffers[assignment.target];
          std::memcmp(bytes->data(), rerun.outputBuffers[assignment.target]->data(), bytes->size()) != 0)
        kernel_.nondeterministicOperand = assignment.target;
  }
}

/// Reruns with the other fill byte for uninitialized memory. The recorder saw no uninitialized global read.
void KernelRun::checkUninitializedSharedMemory(const RunResult& first) {
  RunRequest request = request_;
  request.uninitializedByte = ~request.uninitializedByte;
  const RunResult rerun = runOnDevice(request);
  if (rerun.status != Status::success) return void(kernel_.readsUninitializedShared = true);
  for (const Assignment& assignment : resolved_.specification) {
    const ElementType type = resolved_.operands[assignment.target].view.type;
    const bool isNondeterministic = kernel_.report.traits.usesAtomics && !isInteger(type);
    const std::byte* before = first.outputBuffers[assignment.target]->data();
    const std::byte* after = rerun.outputBuffers[assignment.target]->data();
    kernel_.operandAccesses[assignment.target].written.forEachRange([&](Range bytes) {
      if (std::memcmp(before + bytes.begin, after + bytes.begin, bytes.size()) == 0) return;
      for (Index offset = bytes.begin; isNondeterministic && offset + getElementSize(type) <= bytes.end;
           offset += getElementSize(type))
        kernel_.readsUninitializedShared |=
            isFinite(loadElement(type, before + offset)) != isFinite(loadElement(type, after + offset));
      kernel_.readsUninitializedShared |= !isNondeterministic;
    });
  }
}

void KernelRun::runProbes() {
  task_.beginStage("Probe data");
  if (isSafe_) kernel_.probe = probeKernel(resolved_, request_, kernel_.report.traits, device_, task_);
}

bool KernelRun::isSmallEnoughToRerun() const {
  constexpr double maxWorkload = 4e7;
  constexpr double maxThreadCount = 1 << 19;
  double threadCount = 0;
  for (const Launch& launch : listActions<Launch>(request_.steps))
    if (findLaunchConfigError(launch).empty())
      threadCount += static_cast<double>(getVolume(launch.grid)) * static_cast<double>(getVolume(launch.block));
  return estimateWorkload(resolved_) <= maxWorkload && threadCount <= maxThreadCount;
}

void KernelRun::runModel(const std::function<Comparison(int operand, ConstHostBufferPtr)>& compareOutput) {
  if (device_.getInfo().capabilities.simulatesKernels) return;
  task_.beginStage("CPU model");
  std::vector<ConstHostBufferPtr> outputBuffers;
  if (isSmallEnoughToRerun())
    outputBuffers = simulateGpuRun(makeSimulationRequest(request_, resolved_), kernel_, task_);
  if (outputBuffers.empty()) return checkSharedMemoryOnGpu();
  for (const Assignment& assignment : resolved_.specification)
    kernel_.modelOutputs.push_back(compareOutput(assignment.target, outputBuffers[assignment.target]));
}

void KernelRun::checkSharedMemoryOnGpu() {
  if (!kernel_.report.traits.usesSharedMemory) return;
  RacecheckResult racecheck{.skipReason = isSafe_ ? "it would take too long; try smaller sizes"
                                                  : "the kernel is not safe to run without the recorder"};
  task_.beginStage("Shared-memory races");
  if (isSafe_ && isSmallEnoughToRerun()) racecheck = checkSharedRaces(request_, device_.getLocalWorkerCommand(), task_);
  if (!racecheck.races.empty()) kernel_.faults.push_back(toLaunchFault(racecheck.races[0]));
  if (!racecheck.skipReason.empty())
    kernel_.skippedChecks.push_back(fmt::format("Races in shared memory were not checked: {}.", racecheck.skipReason));
}

}  // namespace blascope

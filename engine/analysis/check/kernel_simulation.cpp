#include "engine/analysis/check/kernel_simulation.h"

#include <algorithm>

#include "engine/analysis/check/launch_hazards.h"
#include "engine/core/base/text.h"
#include "engine/device/cpu/cpu_device.h"

namespace blascope {
namespace {

/// Empty unless `fault` is a null dereference, or an invalid access to an operand.
std::optional<OperandEvent> toOperandEvent(const LaunchFault& fault) {
  using Kind = simulator::FaultKind;
  OperandEvent event{
      .kind = recorder::nullPointer,
      .step = fault.step,
      .operand = 0,
      .byteOffset = fault.offset,
      .threads = {toThreadAccess(fault.site), fault.otherSite.transform(toThreadAccess).value_or(ThreadAccess{}),
                  fault.count, fault.maxDistance}};
  if (fault.kind == Kind::nullPointer) return event;
  if (!fault.object || fault.object->allocationIndex < 0) return std::nullopt;
  event.operand = fault.object->allocationIndex;
  switch (fault.kind) {
    case Kind::outOfBounds:
      event.kind =
          fault.site.access == simulator::AccessKind::load ? recorder::outOfBoundsRead : recorder::outOfBoundsWrite;
      return event;
    case Kind::misaligned: event.kind = recorder::misaligned; return event;
    case Kind::hostMemory: event.kind = recorder::hostMemory; return event;
    case Kind::race:
      event.kind = fault.site.access == simulator::AccessKind::store && fault.otherSite->access == fault.site.access
                       ? recorder::writeWriteRace
                       : recorder::readWriteRace;
      return event;
    case Kind::uninitializedMemory:  // The hazard is the load, not the later use of its value.
      event.kind = recorder::uninitializedRead;
      event.threads.first = std::exchange(event.threads.other, {});
      return event;
    default: return std::nullopt;
  }
}

std::vector<LaunchFault> listNonOperandFaults(const SimulationRecord& record) {
  std::vector<LaunchFault> faults = record.faults;
  std::erase_if(faults, [](const LaunchFault& fault) { return toOperandEvent(fault).has_value(); });
  return faults;
}

std::string formatPartialLaunch(const PartialLaunch& partial, const ResolvedCase& resolved) {
  const Launch& launch = resolved.program.steps[partial.step].getLaunch();
  const std::string cause =
      partial.runningThread
          ? fmt::format("A block of {} exceeds the simulator's budget: {} was still running on line {}", launch.name,
                        formatThread(partial.runningThread->thread, launch), partial.runningThread->line)
          : fmt::format("The launch of {} exceeds the simulator's budget, so only {} of its {} ran", launch.name,
                        formatInteger(partial.completedBlockCount), formatCount(getVolume(launch.grid), "block"));
  return fmt::format("{}. {}{}.", cause,
                     partial.step + 1 < std::ssize(resolved.program.steps) ? "No later step ran. " : "",
                     partial.hasFinalValues ? "Only their elements were compared" : "No values were compared");
}

}  // namespace

RunRequest makeSimulationRequest(RunRequest request, const ResolvedCase& resolved) {
  for (std::size_t i = 0; i < resolved.operands.size(); ++i) {
    const ResolvedOperand& operand = resolved.operands[i];
    ByteSet uploadedBytes(operand.allocBytes, getElementSize(operand.view.type));
    addUploadedBytes(operand, uploadedBytes);
    request.buffers[i].initializedBytes = std::make_shared<const ByteSet>(std::move(uploadedBytes));
  }
  return request;
}

RunRequest makeReplayRequest(const ResolvedCase& resolved, const TaskContext& task) {
  RunRequest request{.steps = resolved.program.steps, .kernel = {.source = resolved.source.kernel}};
  for (int i = 0; i < std::ssize(resolved.operands); ++i) {
    const ResolvedOperand& operand = resolved.operands[i];
    request.buffers.push_back(
        {.size = operand.allocBytes,
         .memory = operand.memory,
         .bytes = makeInitialBuffer(resolved, i, UninitializedFill::poison, HostBuffer::Sharing::local, task),
         .pointers = operand.pointers,
         .readBack = operand.isAssigned});
  }
  return makeSimulationRequest(std::move(request), resolved);
}

std::vector<ConstHostBufferPtr> simulateGpuRun(const RunRequest& request, KernelCheckResult& kernel,
                                               const TaskContext& task) try {
  if (request.kernel.source.contains("__CUDA_ARCH")) return {};  // The GPU may have compiled another branch.
  RunResult result = makeCpuDevice()->run(request, task);
  if (!result.simulation || result.simulation->partialLaunch || result.status != Status::success ||
      result.kernel.failedLaunch >= 0)
    return {};
  std::vector<LaunchFault> faults = listNonOperandFaults(*result.simulation);
  // The simulator also knows the thread and the name of a variable that the compiler found uninitialized.
  std::erase_if(kernel.faults, [&](const LaunchFault& fault) {
    return std::ranges::contains(faults, fault.kind, &LaunchFault::kind);
  });
  kernel.faults.append_range(faults);
  kernel.accessCounters = result.simulation->accessCounters;
  kernel.instructionCount = result.simulation->instructionCount;
  return std::move(result.outputBuffers);
} catch (const DeviceError&) {
  return {};
} catch (const InputError&) {  // clang rejects the launch's arguments.
  return {};
}

std::vector<Hazard> readSimulation(const SimulationRecord& record, const ResolvedCase& resolved,
                                   KernelCheckResult& kernel) {
  kernel.operandAccesses = record.bufferAccesses;
  kernel.accessCounters = record.accessCounters;
  kernel.faults = listNonOperandFaults(record);
  kernel.instructionCount = record.instructionCount;
  kernel.partialLaunch = record.partialLaunch;
  if (record.partialLaunch) kernel.skippedChecks.push_back(formatPartialLaunch(*record.partialLaunch, resolved));
  std::vector<OperandEvent> events;
  for (const LaunchFault& fault : record.faults)
    if (const auto event = toOperandEvent(fault)) events.push_back(*event);
  return makeLaunchHazards(events, resolved);
}

}  // namespace blascope

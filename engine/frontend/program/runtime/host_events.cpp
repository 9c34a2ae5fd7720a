#include <csignal>
#include <cstring>
#include <ranges>

#include "engine/core/base/text.h"
#include "engine/frontend/program/runtime/api_functions.h"
#include "engine/frontend/program/runtime/device_units.h"
#include "engine/frontend/program/runtime/memory_faults.h"
#include "engine/model/blas/semantics.h"

namespace blascope::program {
namespace {

constexpr const char* hostStepName = "The host";

void reportHostFault(RunContext& context, ProgramFault fault) {
  context.step.action = capture::RunStep::Action::host;
  context.reportFault(std::move(fault));
  context.endStep();
}

/// The program would crash here, so it is stopped.
void reportDeviceAccess(RunContext& context, Address address, std::string_view verb) {
  const Allocation* allocation = context.memory.findNearest(address);
  context.crashSignal = SIGSEGV;
  if (allocation != nullptr && !allocation->bytes)
    return reportHostFault(context, makeUseAfterFreeFault(context, *allocation));
  const capture::RunBuffer* buffer = allocation == nullptr ? nullptr : &context.getBuffer(*allocation);
  const std::string element =
      buffer == nullptr ? fmt::format("{:#x}", address)
                        : fmt::format("{}[{}]", buffer->name, allocation->getOffset(address) / getElementSize(*buffer));
  if (allocation != nullptr && allocation->isMapped())
    return reportHostFault(context, {Verdict::undefined,
                                     FindingKind::overrun,
                                     fmt::format("The host {} {}, outside its {}, and crashes.", verb, element,
                                                 formatCount(allocation->size, "byte")),
                                     {buffer->site}});
  reportHostFault(context, {Verdict::undefined,
                            FindingKind::memorySpace,
                            fmt::format("The host {} {}, which is in device memory, and crashes. Copy it with "
                                        "cudaMemcpy, or allocate it with cudaMallocManaged.",
                                        verb, element),
                            {buffer == nullptr ? -1 : buffer->site}});
}

void reportCrash(RunContext& context) {
  const auto signal = static_cast<int>(context.getInteger(0));
  const Address address = context.getArgument(1);
  if (signal == SIGSEGV && address >= deviceBase && address < mappedEnd)
    return reportDeviceAccess(context, address, "accesses");
  context.crashSignal = std::clamp(signal, 1, NSIG - 1);
  const char* const name = sigabbrev_np(signal);
  reportHostFault(context,
                  {.kind = signal == SIGSEGV ? FindingKind::overrun : FindingKind::routine,
                   .message = fmt::format("The host code {} with SIG{}, in this call or after it.",
                                          signal == SIGABRT ? "aborts" : "crashes", name == nullptr ? "?" : name),
                   .followsFromAnyFault = true});
}

void handleWatchedAccess(RunContext& context) {
  ControlBlock& control = context.environment.control;
  const std::uint64_t index = context.getArgument(0), address = context.getArgument(1);
  const Index size = std::clamp<Index>(context.getInteger(2), 0, Index{1} << 40);
  if (index < context.results.getWatchCount()) return context.results.handleRead(index, size, context.request.arrays);
  const Allocation* allocation = context.memory.findContaining(address);
  if (allocation == nullptr || index >= control.watches.size()) return;
  const Index offset = allocation->getOffset(address);
  const StreamOrder::PendingAccess access{.stream = StreamOrder::hostStream,
                                          .footprint = {{offset, offset + size}},
                                          .isWrite = context.getArgument(3) != 0};
  if (const auto* earlier = context.streams.findRace(allocation->index, access))
    return reportHostFault(context, makeRaceFault(context, *allocation, access, *earlier));
  // The access is in a gap of the watched range. Reporting each such access would be slow.
  context.gapAccessBytes = std::min(2 * context.gapAccessBytes + size, Index{1} << 20);
}

bool writesTriangle(const capture::RunStep& step) {
  const auto variant = step.action == capture::RunStep::Action::call ? findRoutineByName(step.name) : std::nullopt;
  if (!variant) return false;
  Call call{variant->routine, variant->uses64BitIndices};
  for (const capture::StepArgument& argument : step.arguments) call.arguments.push_back({argument.value});
  const ArrayParameter& output = getRoutineSemantics(call).getOutput();
  return output.triangle != Band{} || output.form == ArrayParameter::Form::packed;
}

bool isOutputStatement(const capture::Run& run, Index site) {
  if (site < 0) return false;
  auto lines =
      std::views::split(run.files[run.sites[site].file].text, '\n') | std::views::drop(run.sites[site].line - 1);
  return !lines.empty() && std::ranges::any_of(std::array{"printf", "fprintf", "cout"}, [&](const char* name) {
    return containsIdentifier(std::string_view(lines.front()), name);
  });
}

void handlePoisonRead(RunContext& context) {
  const Address address = context.getArgument(0);
  HostArray array = context.request.arrays[0];
  if (Allocation* allocation = context.memory.findContaining(address)) {
    array = {allocation->address, static_cast<Address>(allocation->size)};
    if (allocation->holdsResult) {
      ProgramFault fault =
          makeUninitializedReadFault(context, *allocation, allocation->getOffset(address), "The host reads");
      fault.followsFromAnyFault = true;
      return reportHostFault(context, std::move(fault));
    }
  }
  if (address - array.address >= array.size) return;
  const auto entry = context.hostCopies.find(array.address);
  if (entry == context.hostCopies.end())
    return void(context.poisonReads.try_emplace({context.step.site, array.size}, array));
  const CopyRecord& copy = entry->second;
  const Allocation& source = context.memory.getAllocation(copy.sourceBuffer);
  const auto offset = static_cast<Index>(address - array.address);
  const Index elementSize = getElementSize(context.getBuffer(source));
  const std::string read = fmt::format("The host reads {}[{}], which is uninitialized: {} on {}", copy.targetName,
                                       offset / elementSize, copy.function, context.formatSite(copy.site));
  ProgramFault fault{.kind = FindingKind::shortCopy, .sites = {copy.site}, .followsFromAnyFault = true};
  if (!copy.target.overlaps({{offset, offset + 1}})) {
    fault.message = fmt::format("{} {}.", read,
                                describeShortCopy(copy, static_cast<Index>(array.size), copy.targetName, elementSize));
  } else if (copy.sourceWriter < 0) {
    fault.kind = FindingKind::copy;
    fault.message = fmt::format("{} copied {} before anything had written it.", read, copy.sourceName);
  } else {
    const capture::RunStep& writer = context.steps[copy.sourceWriter];
    fault.kind = writer.isComputation() ? FindingKind::unwritten : FindingKind::unset;
    fault.message = fmt::format("{} copied it from {}, which {} on {} left partly uninitialized.", read,
                                copy.sourceName, writer.name, context.formatSite(writer.site));
    if (writesTriangle(writer)) {
      fault.message += " It writes only the triangle that uplo selects.";
      context.printedTriangleCount += isOutputStatement(context.run, context.step.site) ? 1 : 0;
    }
    fault.sites.push_back(writer.site);
  }
  reportHostFault(context, std::move(fault));
}

}  // namespace

void handleHostEvent(RunContext& context) {
  context.beginStep(hostStepName, context.sites.getLineSite(context.request.site));
  switch (context.request.function) {
    case Function::registerKernel:
    case Function::registerVariable: return registerSymbol(context);
    case Function::deviceAccess:
      return reportDeviceAccess(context, context.getArgument(0), context.getArgument(2) != 0 ? "writes" : "reads");
    case Function::watchedAccess: return handleWatchedAccess(context);
    case Function::poisonRead: return handlePoisonRead(context);
    case Function::checkpoint:
      if (context.getArgument(0) == 0) context.flushKernelOutput();
      context.hostCopies.erase(context.getArgument(0));
      return context.results.handleCheckpoint(context.getArgument(0), context.request.arrays);
    case Function::comparedValues:
      return context.results.addComparedValues(context.getArgument(0), context.request.arrays[0]);
    case Function::crash: return reportCrash(context);
    default:
      throw DeviceError("{}: the host cannot allocate {} within the limit on its memory; --max-memory raises it",
                        formatSite(context.run, context.step.site, -1),
                        formatByteSize(static_cast<double>(context.getArgument(0))));
  }
}

void publishWatches(RunContext& context) {
  ControlBlock& control = context.environment.control;
  std::size_t count = context.results.getWatchCount();
  if (context.request.function >= Function::firstApiFunction) context.gapAccessBytes = 0;
  for (const Allocation* allocation : context.memory.getMappedAllocations()) {
    if (context.faults.findCause(allocation->address)) continue;
    const std::size_t first = count;
    context.streams.forEachPendingAccess(allocation->index, [&](const StreamOrder::PendingAccess& access) {
      constexpr std::size_t maxWatchesPerAllocation = 4;
      const Watch watch{allocation->address + access.footprint.extent.begin,
                        allocation->address + access.footprint.extent.end, context.gapAccessBytes, access.isWrite,
                        true};
      if (count < std::min(first + maxWatchesPerAllocation, control.watches.size()))
        return void(control.watches[count++] = watch);
      if (count == first) return;
      Watch& last = control.watches[count - 1];
      last = {std::min(last.begin, watch.begin), std::max(last.end, watch.end), watch.remainingBytes,
              last.countsReads || watch.countsReads, true};
    });
  }
  Address begin = ~Address{0}, end = 0;
  for (const Watch& watch : std::span(control.watches).first(count))
    begin = std::min(begin, watch.begin), end = std::max(end, watch.end);
  control.watchCount = count;
  control.watchedBegin = begin;
  control.watchedSize = count == 0 ? 0 : end - begin;
}

void reportMissingDownloads(RunContext& context) {
  std::map<Index, Index> lastDownloads;  // By buffer.
  for (const Download& download : context.results.downloads) {
    lastDownloads[download.buffer] = std::max(lastDownloads[download.buffer], download.step);
    const capture::RunBuffer& buffer = context.run.buffers[download.buffer];
    if (!download.shortCopy || download.copyCount > 1 || !download.isRead || download.step < 0) continue;
    const CopyRecord& copy = *download.shortCopy;
    context.faults.addFault(
        {.verdict = Verdict::mismatch,
         .kind = FindingKind::shortCopy,
         .message = fmt::format("{} {}.", copy.function,
                                describeShortCopy(copy, buffer.size, buffer.name, getElementSize(buffer))),
         .sites = {copy.site},
         .followsFromAnyFault = true},
        download.step);
  }
  for (const auto& [site, size] : std::views::keys(context.poisonReads))
    for (Index index = context.memory.getAllocationCount(); index-- > 0;) {
      const Allocation& allocation = context.memory.getAllocation(index);
      if (!allocation.holdsResult || allocation.size != size || allocation.lastWriter < 0) continue;
      if (lastDownloads.contains(index) || allocation.isMapped()) break;
      const capture::RunStep& writer = context.steps[allocation.lastWriter];
      context.faults.addFault(
          {.kind = FindingKind::copy,
           .message = fmt::format("The host reads an array that is uninitialized. {}, which has its size and holds the "
                                  "result of {} on {}, is never copied back.",
                                  context.getName(allocation), writer.name, formatSite(context.run, writer.site, site)),
           .sites = {site, writer.site},
           .followsFromAnyFault = true},
          allocation.lastWriter);
      break;
    }
}

}  // namespace blascope::program

#include "engine/frontend/program/runtime/memory_faults.h"

#include "engine/core/base/text.h"

namespace blascope::program {
namespace {

std::string formatStream(Index stream) {
  return stream == StreamOrder::defaultStream ? "the default stream" : fmt::format("stream {}", stream);
}

}  // namespace

Index getElementSize(const capture::RunBuffer& buffer) {
  return getElementSize(findElementTypeByName(buffer.type).value_or(ElementType::f32));
}

ProgramFault makeUseAfterFreeFault(const RunContext& context, const Allocation& allocation) {
  return {Verdict::undefined,
          FindingKind::lifetime,
          fmt::format("{} uses {}, which was freed on {}.", context.step.name, context.getName(allocation),
                      context.formatSite(allocation.releaseSite)),
          {allocation.releaseSite},
          allocation.address};
}

ProgramFault makeRaceFault(const RunContext& context, const Allocation& allocation,
                           const StreamOrder::PendingAccess& access, const StreamOrder::PendingAccess& earlier) {
  const bool isHost = access.stream == StreamOrder::hostStream;
  const bool isNonBlocking =
      !isHost && (!context.streams.isBlocking(access.stream) || !context.streams.isBlocking(earlier.stream));
  const bool hasDefaultStream =
      access.stream == StreamOrder::defaultStream || earlier.stream == StreamOrder::defaultStream;
  return {
      Verdict::undefined,
      FindingKind::synchronization,
      fmt::format("{} {} {}{} while {} on {} may still be {} it in {}. {}", isHost ? "The host" : access.name,
                  access.isWrite ? "writes" : "reads", context.getName(allocation),
                  isHost ? "" : " in " + formatStream(access.stream), earlier.name, context.formatSite(earlier.site),
                  earlier.isWrite ? "writing" : "reading", formatStream(earlier.stream),
                  isHost ? "Synchronize that stream, or the device, between the two."
                  : isNonBlocking && hasDefaultStream
                      ? "A non-blocking stream does not wait for the default stream. Put both in one stream "
                        "(cublasSetStream for cuBLAS), or order them with an event."
                      : "Put both in one stream, or order them with an event."),
      {earlier.site},
      allocation.address};
}

std::string describeShortCopy(const CopyRecord& copy, Index targetSize, std::string_view targetName,
                              Index elementSize) {
  std::string text = fmt::format("covers only {} of the {} of {}", formatInteger(copy.byteCount),
                                 formatCount(targetSize, "byte"), targetName);
  if (copy.byteCount * elementSize != targetSize) return text;
  return fmt::format("{}: {} is a count of elements, and must be multiplied by {}, their size", text,
                     formatInteger(copy.rowBytes), elementSize);
}

ProgramFault makeUninitializedReadFault(RunContext& context, const Allocation& allocation, Index offset,
                                        const std::string& readerText) {
  const capture::RunBuffer& buffer = context.getBuffer(allocation);
  const Index elementSize = getElementSize(buffer);
  const std::string read =
      fmt::format("{} {}[{}], which is uninitialized", readerText, buffer.name, offset / elementSize);
  ProgramFault fault{.kind = FindingKind::unset, .subject = allocation.address};
  if (const auto& copy = allocation.lastCopy; copy && copy->target.overlaps({{offset, offset + 1}})) {
    fault.message = fmt::format("{}: {} on {} copied it from {}, where nothing had written it.", read, copy->function,
                                context.formatSite(copy->site), copy->sourceName);
    fault.sites = {copy->site, copy->sourceSite};
  } else if (copy) {
    fault.kind = FindingKind::shortCopy;
    fault.message = fmt::format("{}: {} on {} {}.", read, copy->function, context.formatSite(copy->site),
                                describeShortCopy(*copy, allocation.size, buffer.name, elementSize));
    fault.sites = {copy->site};
  } else if (allocation.lastWriter >= 0) {
    const capture::RunStep& writer = context.steps[allocation.lastWriter];
    fault.message = fmt::format("{}: {} on {} wrote only part of {}.", read, writer.name,
                                context.formatSite(writer.site), buffer.name);
    fault.sites = {writer.site};
  } else {
    fault.message = fmt::format("{}: nothing has {} since it was allocated on {}.", read,
                                allocation.isMapped() ? "written it" : "been copied to " + buffer.name,
                                context.formatSite(buffer.site));
    fault.sites = {buffer.site};
  }
  return fault;
}

void checkForShortCopy(RunContext& context, const Allocation& allocation, const Footprint& read) {
  const auto& copy = allocation.lastCopy;
  if (!copy || !copy->isElementCount || read.extent.end <= copy->byteCount || context.hasStepFault()) return;
  const std::string& name = context.getName(allocation);
  context.reportFault({Verdict::mismatch,
                       FindingKind::shortCopy,
                       fmt::format("{} uses {}, but {} on {} {}.", context.step.name, name, copy->function,
                                   context.formatSite(copy->site),
                                   describeShortCopy(*copy, allocation.size, name, allocation.size / copy->byteCount)),
                       {copy->site},
                       allocation.address});
}

}  // namespace blascope::program

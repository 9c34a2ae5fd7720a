#include "engine/frontend/program/runtime/copy.h"

#include <cstring>

#include "engine/core/base/text.h"
#include "engine/frontend/program/runtime/memory_faults.h"

namespace blascope::program {
namespace {

using Action = capture::RunStep::Action;

/// A CopyEnd with its memory identified.
struct Location : CopyEnd {
  std::string name;
  Allocation* allocation = nullptr;  ///< Null for pageable host memory.
  HostArray array;                   ///< On the host; its size is 0 if it is not known.
  Index offset = 0;                  ///< In the allocation or the array.

  bool isDeviceOnly() const { return allocation != nullptr && !allocation->isMapped(); }
  Index getSize() const { return allocation != nullptr ? allocation->size : static_cast<Index>(array.size); }
};

class Transfer {
 public:
  Transfer(RunContext& context, const CopyRequest& request) : context_(context), request_(request) {}

  void copy() {
    if (request_.kind < CopyKind::hostToHost || request_.kind > CopyKind::inferred)
      rejectCall(cuda::invalidDirection, FindingKind::copy, "its direction is not a cudaMemcpyKind.");
    if (!begin()) return;
    const Location target = locate(request_.target, "the destination"), source = locate(request_.source, "the source");
    checkDirection(target, source);
    const bool isToDevice = target.allocation != nullptr && target.allocation->space != Space::pinned;
    const bool isFromDevice = source.allocation != nullptr && source.allocation->space != Space::pinned;
    context_.step.action = isToDevice == isFromDevice ? Action::copy : isToDevice ? Action::upload : Action::download;
    context_.step.description =
        fmt::format("{} from {} to {}", formatByteSize(getByteCount()), source.name, target.name);
    checkBounds(target, "destination");
    checkBounds(source, "source");
    if (!hasHostOverrun_) transferRows(target, source);
    recordCopy(target, source);
    // A copy to pageable memory always waits, and one within the device never does.
    if (target.allocation == nullptr || (request_.streamIndex < 0 && !(target.isDeviceOnly() && source.isDeviceOnly())))
      waitForCompletion();
  }

  void fill(std::byte value) {
    if (!begin()) return;
    const Location target = locate(request_.target, "the destination");
    if (target.allocation == nullptr)
      rejectCall(cuda::invalidValue, FindingKind::memorySpace, target.name + " is in host memory: use memset.");
    checkBounds(target, "destination");
    for (Index row = 0; row < request_.height; ++row) std::ranges::fill(getRow(target, row), value);
    context_.step.description =
        fmt::format("{} of {} to {:#04x}", formatByteSize(getByteCount()), target.name, std::to_integer<int>(value));
    context_.applyEffect({target.allocation, {}, getFootprint(target)});
    target.allocation->lastCopy = makeRecord(target);
    if (getFootprint(target).covers({0, target.getSize()})) target.allocation->holdsResult = false;
    if (request_.streamIndex < 0 && target.allocation->isMapped()) waitForCompletion();
  }

 private:
  /// False if there is nothing to transfer.
  bool begin() {
    constexpr Index maxExtent = Index{1} << 40;
    context_.enterStream(request_.streamIndex < 0 ? 0 : context_.getArgument(request_.streamIndex),
                         request_.streamIndex);
    if (request_.width == 0 || request_.height == 0) return false;
    for (const Index pitch : {request_.width, request_.target.pitch, request_.source.pitch})
      if (pitch < 0 || request_.height < 0 || pitch > maxExtent / request_.height)
        rejectCall(cuda::invalidValue, FindingKind::copy,
                   fmt::format("it has {} rows of {} bytes. Has an int overflowed?", request_.height, pitch));
    return true;
  }

  void waitForCompletion() {
    context_.streams.synchronizeStream(context_.step.stream);
    context_.flushKernelOutput();
  }

  double getByteCount() const { return static_cast<double>(request_.width * request_.height); }

  Location locate(const CopyEnd& end, std::string_view role) {
    Location location{end, context_.getArgumentName(end.argumentIndex, role), end.symbol};
    if (end.pitch < request_.width)
      rejectCall(request_.height > 1 && context_.step.action != Action::fill ? cuda::invalidPitch : cuda::invalidValue,
                 FindingKind::copy,
                 fmt::format("the pitch of {} is {}, less than the width of {}. Both are in bytes.", location.name,
                             end.pitch, request_.width));
    if (end.symbol == nullptr) {
      if (end.address == 0) rejectCall(cuda::invalidValue, FindingKind::copy, location.name + " is a null pointer.");
      if (const auto symbol = context_.symbols.find(end.address);
          symbol != context_.symbols.end() && !symbol->second.isManaged)
        rejectCall(cuda::invalidValue, FindingKind::memorySpace,
                   location.name + " is a device symbol: use cudaMemcpyToSymbol or cudaMemcpyFromSymbol.");
      location.allocation = context_.memory.findNearest(end.address);
    }
    if (Allocation* allocation = location.allocation) {
      if (!allocation->bytes) throw CallFailure{cuda::invalidValue, makeUseAfterFreeFault(context_, *allocation)};
      context_.refreshMappedMemory(*allocation);
      location.offset = end.symbol != nullptr ? static_cast<Index>(end.address) : allocation->getOffset(end.address);
      if (allocation->isMapped()) location.array = {allocation->address, static_cast<Address>(allocation->size)};
    } else if (const HostArray& array = context_.request.arrays.at(end.argumentIndex);
               end.address - array.address < array.size) {
      location.array = array;
      location.offset = static_cast<Index>(end.address - array.address);
    }
    return location;
  }

  void checkDirection(const Location& target, const Location& source) {
    constexpr std::array names{"cudaMemcpyHostToHost", "cudaMemcpyHostToDevice", "cudaMemcpyDeviceToHost",
                               "cudaMemcpyDeviceToDevice"};
    if (request_.kind == CopyKind::inferred) return;
    const bool isToDevice = std::to_underlying(request_.kind) % 2 == 1,
               isFromDevice = request_.kind >= CopyKind::deviceToHost;
    const auto isInvalid = [](const Location& end, bool isDevice) { return isDevice && end.allocation == nullptr; };
    const auto isUndefined = [](const Location& end, bool isDevice) { return !isDevice && end.isDeviceOnly(); };
    const bool isRejected = isInvalid(target, isToDevice) || isInvalid(source, isFromDevice);
    if (!isRejected && !isUndefined(target, isToDevice) && !isUndefined(source, isFromDevice)) return;
    const auto describeEnd = [](const Location& end) {
      return fmt::format("{}, {}", end.name, end.isDeviceOnly() ? "which is on the device" : "which is on the host");
    };
    const bool isSwapped =
        isToDevice != isFromDevice && target.isDeviceOnly() == isFromDevice && source.isDeviceOnly() == isToDevice;
    const std::string reason =
        fmt::format("it copies to {}, from {}, but its direction is {}.{}", describeEnd(target), describeEnd(source),
                    names.at(std::to_underlying(request_.kind)), isSwapped ? " The destination comes first." : "");
    if ((target.symbol != nullptr && !isToDevice) || (source.symbol != nullptr && !isFromDevice))
      rejectCall(cuda::invalidDirection, FindingKind::copy, reason);
    if (isRejected) rejectCall(cuda::invalidValue, FindingKind::copy, reason);
    context_.reportFault(
        {Verdict::undefined, FindingKind::copy, fmt::format("{} is undefined: {}", context_.step.name, reason)});
  }

  void checkBounds(const Location& end, std::string_view role) {
    const Index endOffset = end.offset + (request_.height - 1) * end.pitch + request_.width;
    if (end.getSize() == 0 || (end.offset >= 0 && endOffset <= end.getSize())) return;
    const std::string reason =
        fmt::format("it covers bytes {} to {} of its {} {}, which holds {}.", formatInteger(end.offset),
                    formatInteger(endOffset), role, end.name, formatCount(end.getSize(), "byte"));
    if (end.allocation != nullptr)
      rejectCall(cuda::invalidValue, FindingKind::copy, reason, {context_.getBuffer(*end.allocation).site});
    hasHostOverrun_ = true;
    context_.reportFault({Verdict::undefined,
                          FindingKind::overrun,
                          fmt::format("{} overruns a host array: {}", context_.step.name, reason),
                          {context_.sites.getLineSite(end.array.site)}});
  }

  std::span<std::byte> getRow(const Location& end, Index row) const {
    return end.allocation->getBytes().subspan(end.offset + row * end.pitch, request_.width);
  }

  Footprint getFootprint(const Location& end) const {
    return Footprint::fromRows(end.offset, request_.width, request_.height, end.pitch, end.getSize());
  }

  void requireAccess(bool hasSucceeded, const Location& end) const {
    if (hasSucceeded) return;
    throw CallFailure{cuda::invalidValue,
                      {Verdict::undefined, FindingKind::overrun,
                       fmt::format("{} is given {:#x} for {}, where the program does not have {} of memory.",
                                   context_.step.name, end.address, end.name, formatByteSize(getByteCount()))}};
  }

  void transferRows(const Location& target, const Location& source) {
    // A strided host range goes through one buffer, since each access to the program's memory is a system call.
    const auto readHostRange = [&](const Location& end, bool needsContents) {
      const Index size = (request_.height - 1) * end.pitch + request_.width;
      requireAccess(size <= uncheckedHostBytes || size < getUsableMemory(), end);
      const auto bytes = HostBuffer::allocate(size);
      if (needsContents) requireAccess(context_.environment.hostMemory.readBytes(end.address, bytes->getBytes()), end);
      return bytes;
    };
    const bool hasTargetGaps = request_.height > 1 && target.pitch != request_.width;
    const auto sourceBytes = source.allocation != nullptr ? nullptr : readHostRange(source, true);
    const auto targetBytes = target.allocation != nullptr ? nullptr : readHostRange(target, hasTargetGaps);
    for (Index row = 0; row < request_.height; ++row)
      std::memmove(targetBytes ? targetBytes->data() + row * target.pitch : getRow(target, row).data(),
                   sourceBytes ? sourceBytes->data() + row * source.pitch : getRow(source, row).data(), request_.width);
    if (targetBytes)
      requireAccess(context_.environment.hostMemory.writeBytes(target.address, targetBytes->getBytes()), target);
  }

  CopyRecord makeRecord(const Location& target) const {
    return {context_.step.site,   context_.getStepIndex(),          context_.step.name, "",
            getFootprint(target), request_.width * request_.height, request_.width};
  }

  bool isElementCount(const Location& target, const Location& source) const {
    const Allocation* allocation = target.isDeviceOnly() ? target.allocation : source.allocation;
    const std::string widthText = getArgumentText(context_.run, context_.step.site, request_.widthIndex);
    if (allocation == nullptr || widthText.empty() || widthText.contains("sizeof")) return false;
    const Index elementSize = getElementSize(context_.getBuffer(*allocation));
    return elementSize > 1 && request_.height == 1 && target.offset == 0 && source.offset == 0 &&
           target.getSize() == source.getSize() && request_.width * elementSize == target.getSize();
  }

  void recordCopy(const Location& target, const Location& source) {
    if (hasHostOverrun_) return;
    CopyRecord record = makeRecord(target);
    record.sourceName = source.name;
    record.targetName = target.name;
    record.sourceSite = context_.sites.getLineSite(source.array.site);
    record.isElementCount = isElementCount(target, source);
    const bool isResult = source.allocation != nullptr && source.allocation->holdsResult;
    if (Allocation* allocation = source.allocation) {
      record.sourceBuffer = allocation->index;
      record.sourceWriter = allocation->lastWriter;
      if (allocation->snapshot.empty() && isResult)
        allocation->snapshot = context_.writer.storeSnapshot(allocation->getBytes(), true);
      context_.applyEffect({allocation, getFootprint(source)});
    }
    if (Allocation* allocation = target.allocation) {
      context_.applyEffect({allocation, {}, record.target});
      allocation->lastCopy = record;
      allocation->holdsResult = allocation->space != Space::pinned &&
                                (isResult || (allocation->holdsResult && !record.target.covers({0, allocation->size})));
    }
    if (source.array.size > 0 && target.array.size > 0) context_.results.addHostCopy(source.array, target.array);
    if (context_.step.action != Action::download) return;
    if (target.array.size > 0) context_.hostCopies[target.array.address] = record;
    if (isResult) context_.results.addDownload(*source.allocation, getFootprint(source), target.array, record);
  }

  static constexpr Index uncheckedHostBytes = Index{64} << 20;

  RunContext& context_;
  const CopyRequest& request_;
  bool hasHostOverrun_ = false;
};

}  // namespace

void copyMemory(RunContext& context, const CopyRequest& request) { Transfer(context, request).copy(); }

void fillMemory(RunContext& context, const CopyRequest& request, std::byte value) {
  Transfer(context, request).fill(value);
}

}  // namespace blascope::program

#include "engine/analysis/check/kernel_record.h"

#include <algorithm>
#include <bit>

#include "engine/analysis/check/launch_hazards.h"
#include "engine/core/base/text.h"
#include "engine/model/kernel/regions.h"

namespace blascope {
namespace {

constexpr Index maxMappedGranules = Index{1} << 20;
constexpr Index maxShadowedGranules = Index{1} << 26;

bool mayBeWritten(const ResolvedOperand& operand) {
  return operand.pointers.empty() && (operand.isAssigned || !operand.isReadBySpecification);
}

void addRanges(ByteSet& set, const ByteSet& source) {
  source.forEachRange([&](Range range) { set.add(range); });
}

/// The initialized bytes are usually a prefix, which one byte count describes.
void describeInitializedBytes(const ResolvedOperand& operand, const ByteSet& set, ShadowConfig& shadowConfig,
                              RunRequest& request) {
  shadowConfig.initializedBytes = operand.pointers.empty()
                                      ? std::min(operand.allocBytes, set.countBytes({0, operand.allocBytes}))
                                      : operand.allocBytes;
  if (!operand.pointers.empty() || set.countBytes({0, shadowConfig.initializedBytes}) >= shadowConfig.initializedBytes)
    return;
  ByteSet granuleSet(operand.allocBytes, Index{1} << shadowConfig.shift);
  addRanges(granuleSet, set);
  const std::vector<std::uint64_t> bits = granuleSet.toBitmap();
  const auto buffer = HostBuffer::allocate(getPlaneBytes(operand.allocBytes, shadowConfig.shift));
  copyBytes(std::as_bytes(std::span(bits)), buffer->data());
  shadowConfig.initializedBytes = 0;
  shadowConfig.initializedBits = static_cast<int>(request.buffers.size());
  request.buffers.push_back({.size = buffer->size(), .bytes = buffer});
}

Dim3 toCoordinates(const Dim3& dim, Index linearIndex) {
  const Index width = std::max<Index>(1, dim[0]);
  const Index height = std::max<Index>(1, dim[1]);
  return {linearIndex % width, linearIndex / width % height, linearIndex / width / height};
}

ThreadAccess decodeAccess(recorder::AccessId accessId, const Launch& launch) {
  const auto thread = static_cast<Index>(recorder::getThread(accessId));
  return {{toCoordinates(launch.grid, thread / 1024), toCoordinates(launch.block, thread % 1024)},
          static_cast<int>(recorder::getLine(accessId))};
}

/// Decodes the writers that the recorder listed for one operand.
struct RecordedWriters {
  ConstHostBufferPtr table;  ///< One `recorder::Writers` for each mapped granule.
  int shift;
  std::shared_ptr<const std::vector<Step>> steps;
  std::vector<int> launchSteps;

  std::optional<ElementWriters> operator()(Index byteOffset) const {
    using namespace recorder;
    const Index granule = byteOffset >> shift;
    if (byteOffset < 0 || granule >= table->size() / Index{sizeof(Writers)}) return std::nullopt;
    const Writers& writers = table->as<Writers>()[granule];
    const U64 epoch = writers.packedState >> 32;
    if (epoch == 0 || epoch > launchSteps.size()) return ElementWriters{};
    ElementWriters result{.count = static_cast<Index>(writers.packedState % atomicFlag),
                          .isAtomic = (writers.packedState & atomicFlag) != 0,
                          .step = launchSteps[epoch - 1]};
    std::vector<AccessId> accessIds(std::begin(writers.accessIds), std::end(writers.accessIds));
    std::ranges::sort(accessIds, {}, getThread);
    for (const AccessId accessId : accessIds)
      if (getEpoch(accessId) == epoch)
        result.firstWriters.push_back(decodeAccess(accessId, (*steps)[result.step].getLaunch()));
    result.count += std::ssize(result.firstWriters);
    return result;
  }
};

}  // namespace

RunRequest makeRecordingRequest(RunRequest request, const ResolvedCase& resolved, const AccessAnalysis& analysis,
                                const DeviceInfo& device, KernelCheckResult& kernel) {
  const auto addBuffer = [&](Index size, bool readBack) {
    request.buffers.push_back({.size = size, .readBack = readBack});
    return static_cast<int>(request.buffers.size()) - 1;
  };
  // Shadow memory is cleared for each launch, and shares device memory with the operands.
  Index remainingGranules = std::min({maxShadowedGranules, (Index{1} << 33) / std::ssize(kernel.launchSteps),
                                      device.memoryBytes / 8 / Index{sizeof(recorder::ShadowCell)}});
  for (std::size_t i = 0; i < resolved.operands.size(); ++i) {
    const ResolvedOperand& operand = resolved.operands[i];
    const Index granuleBytes =
        std::min<Index>(getElementSize(getTraits(operand.view.type).component), kernel.report.traits.minStoreBytes);
    const Index granuleCount = ceilDiv(operand.allocBytes, granuleBytes);
    ShadowConfig shadowConfig{.shift = std::countr_zero(static_cast<std::uint64_t>(granuleBytes))};
    describeInitializedBytes(operand, analysis.buffers[i].initialized, shadowConfig, request);
    shadowConfig.bits = addBuffer(recorder::planeCount * getPlaneBytes(operand.allocBytes, shadowConfig.shift), true);
    if (operand.isAssigned)
      shadowConfig.writers =
          addBuffer(std::min(granuleCount, maxMappedGranules) * Index{sizeof(recorder::Writers)}, true);
    if (mayBeWritten(operand) && granuleCount <= remainingGranules) {
      shadowConfig.shadowCells = addBuffer(granuleCount * Index{sizeof(recorder::ShadowCell)}, false);
      remainingGranules -= granuleCount;
    } else if (mayBeWritten(operand)) {
      kernel.skippedChecks.push_back(
          fmt::format("Races on {} were not checked: it is too large for shadow memory.", operand.name));
    }
    request.kernel.shadowConfigs.push_back(shadowConfig);
  }
  request.kernel.log = addBuffer(getLogBytes(std::ssize(resolved.operands)), true);
  return request;
}

bool readRecording(const RunRequest& request, const RunResult& result, const ResolvedCase& resolved,
                   KernelCheckResult& kernel, std::vector<Hazard>& hazards) {
  using namespace recorder;
  const KernelRequest& kernelRequest = request.kernel;
  const KernelTraits& traits = kernel.report.traits;
  const Log* log = result.outputBuffers[kernelRequest.log]->as<Log>();
  const auto steps = std::make_shared<const std::vector<Step>>(request.steps);
  const auto findEvent = [&](int operand, EventKind kind) {
    const Event* event = reinterpret_cast<const Event*>(log + 1) + Index{operand} * eventKindCount + kind;
    return event->rank != 0 && event->launch < kernel.launchSteps.size() ? event : nullptr;
  };
  for (int i = 0; i < std::ssize(kernelRequest.shadowConfigs); ++i) {
    const ShadowConfig& shadowConfig = kernelRequest.shadowConfigs[i];
    const Index size = request.buffers[i].size;
    const auto readBitPlane = [&](Plane plane) {
      const auto wordCount = static_cast<std::size_t>(getPlaneBytes(size, shadowConfig.shift) / 8);
      return ByteSet(size, Index{1} << shadowConfig.shift,
                     {result.outputBuffers[shadowConfig.bits]->as<std::uint64_t>() + plane * wordCount, wordCount});
    };
    KernelOperandAccess& usage = kernel.operandAccesses[i];
    usage = {readBitPlane(readPlane), readBitPlane(writtenPlane),
             traits.hasFences ? ByteSet() : readBitPlane(racedPlane)};
    if (shadowConfig.writers >= 0)
      usage.findWriters =
          RecordedWriters{result.outputBuffers[shadowConfig.writers], shadowConfig.shift, steps, kernel.launchSteps};
    if (const Event* event = findEvent(i, firstRead)) usage.readLine = static_cast<int>(getLine(event->accessId));
    if (const Event* event = findEvent(i, firstWrite))
      usage.writeLine = static_cast<int>(getLine(event->accessId)), usage.writeStep = kernel.launchSteps[event->launch];
  }
  std::vector<OperandEvent> events;
  for (U32 index = outOfBoundsRead; index < eventKindCount; ++index) {
    const auto kind = static_cast<EventKind>(index);
    const bool isUncertain = ((kind == writeWriteRace || kind == readWriteRace) && traits.hasFences) ||
                             (kind == uninitializedRead && (log->timedOut != 0 || !traits.untracedWrites.empty()));
    for (int i = 0; i < std::ssize(kernelRequest.shadowConfigs) && !isUncertain; ++i) {
      const Event* event = findEvent(i, kind);
      if (event == nullptr) continue;
      const int step = kernel.launchSteps[event->launch];
      const Launch& launch = request.steps[step].getLaunch();
      events.push_back({kind,
                        step,
                        i,
                        event->offset,
                        {decodeAccess(event->accessId, launch), decodeAccess(event->other, launch),
                         static_cast<Index>(event->count), static_cast<Index>(event->maxDistance)}});
    }
  }
  hazards.append_range(makeLaunchHazards(events, resolved));
  return log->timedOut == 0;
}

AccessAnalysis mergeLaunchAccesses(AccessAnalysis analysis, const ResolvedCase& resolved,
                                   const KernelCheckResult& kernel, const std::vector<Hazard>& hazards) {
  for (std::size_t i = 0; i < resolved.operands.size(); ++i) {
    const ResolvedOperand& operand = resolved.operands[i];
    const KernelOperandAccess& kernelAccess = kernel.operandAccesses[i];
    BufferUsage& usage = analysis.buffers[i];
    const auto mergeBytes = [&](ByteSet& callBytes, const ByteSet& launchBytes) {
      if (launchBytes.empty()) return;
      ByteSet merged = launchBytes;
      addRanges(merged, callBytes);
      callBytes = std::move(merged);
    };
    mergeBytes(usage.read, kernelAccess.read);
    mergeBytes(usage.written, kernelAccess.written);
    mergeBytes(usage.initialized, kernelAccess.written);
    kernelAccess.undefined.forEachRange(
        [&](Range range) { usage.written.remove(range), usage.initialized.remove(range); });
    if (kernel.isRecorded || !mayBeWritten(operand)) continue;
    usage.written.add(operand.view);  // Only the values can reveal unwritten elements.
    usage.initialized.add(operand.view);
  }
  std::erase_if(analysis.hazards, [&](const Hazard& hazard) {  // A call may read what a launch has written.
    if (!hazard.readsUninitialized()) return false;
    const int writer =
        kernel.isRecorded ? kernel.operandAccesses[hazard.access.buffer].writeStep : kernel.launchSteps[0];
    return writer >= 0 && writer < hazard.step &&
           analysis.buffers[hazard.access.buffer].initialized.computeCoverage(hazard.access.view).outsideBytes == 0;
  });
  for (const Hazard& hazard : hazards) {
    analysis.hazards.push_back(hazard);
    Index& outOfBoundsBytes = analysis.buffers[hazard.access.buffer].outOfBoundsBytes;
    if (hazard.kind == Hazard::Kind::outOfBounds)
      outOfBoundsBytes = std::max(outOfBoundsBytes, hazard.threads->maxOverrunBytes);
  }
  return analysis;
}

}  // namespace blascope

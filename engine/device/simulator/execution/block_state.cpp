#include "engine/device/simulator/execution/block_state.h"

#include <algorithm>
#include <cstring>
#include <ranges>

namespace blascope::simulator {
namespace {

Word getInvariantValue(const RegisterSource& source, const LaunchLayout& layout, int thread) {
  using enum RegisterSource::Kind;
  Word value = 0;
  switch (source.kind) {
    case constant: return source.value;
    case argument: std::memcpy(&value, &layout.arguments[source.value], source.byteCount); return value;
    case threadIndex: return LaunchShape::unflattenIndex(thread, layout.shape.block)[source.value];
    case blockSize: return layout.shape.block[source.value];
    case gridSize: return layout.shape.grid[source.value];
    case laneIndex: return thread % laneCount;
    default: return 0;
  }
}

void resetStorage(BlockStorage& storage) {
  std::ranges::fill(storage.bytes.getSpan(), std::byte{0});
  std::ranges::fill(storage.initializedBytes.getWords(), 0);
  storage.origins.clear();
}

void resetWarp(Warp& warp, const Program& program, const Dim3& blockIndex, int threadCount) {
  for (const auto& [index, source] : std::views::enumerate(program.registers)) {
    if (source.kind == RegisterSource::Kind::blockIndex) warp.values[index].fill(blockIndex[source.value]);
    if (source.kind != RegisterSource::Kind::instruction) continue;
    warp.values[index].fill(0);
    warp.undefined[index] = allLanes;
  }
  warp.pcs.fill(0);
  warp.live = getLowBits(std::min(threadCount - warp.getThread(0), laneCount));
  warp.active = warp.atBarrier = warp.atCollective = warp.deferred = 0;
  warp.bypasses.clear();
  warp.pendingCopies.clear();
  warp.origins.clear();
}

}  // namespace

BlockState::BlockState(LaunchState& launchState, Index& version)
    : launch(launchState),
      program(launch.layout.program),
      memoryVersion(version),
      result{AccessTotals(program)},
      warps(launch.layout.shape.getWarpCount()),
      shared(launch.layout.sharedBytes),
      local(launch.layout.shape.getThreadCount() * program.frameBytes),
      pendingCopyBytes(launch.layout.sharedBytes),
      lastRegions(program.code.size()),
      raceDetector(launch.layout, launch.raceShadows, launch.releases, launch.usage, result.faults),
      usageRecorder(launch.usage),
      accessCounter(result.accessTotals) {
  for (auto [index, warp] : std::views::enumerate(warps)) {
    warp.index = static_cast<int>(index);
    warp.values.resize(program.registers.size());
    warp.undefined.resize(program.registers.size());
    for (auto [values, source] : std::views::zip(warp.values, program.registers))
      for (int lane = 0; lane < laneCount && source.kind != RegisterSource::Kind::instruction; ++lane)
        values[lane] = getInvariantValue(source, launch.layout, warp.getThread(lane));
  }
}

void BlockState::start(Index blockOrdinal) {
  const LaunchShape& shape = launch.layout.shape;
  ordinal = blockOrdinal;
  result = {AccessTotals(program)};
  const Dim3 blockIndex = shape.getBlockIndex(ordinal);
  for (Warp& warp : warps) resetWarp(warp, program, blockIndex, shape.getThreadCount());
  resetStorage(shared);
  resetStorage(local);
  if (std::exchange(pendingCopyCount, 0) > 0) std::ranges::fill(pendingCopyBytes.getWords(), 0);
  hasWaitedForEarlierBlocks = hasPolled = hasPolledGlobalMemory = false;

  tracer = launch.options.tracedBlock == blockIndex ? launch.tracer.get() : nullptr;
  checkers = {&raceDetector};
  if (launch.options.recordsUsage) checkers.insert(checkers.end(), {&usageRecorder, &accessCounter});
  if (tracer != nullptr) checkers.push_back(tracer);
  for (Checker* checker : checkers) checker->onBlockStart(ordinal);
}

CompactSite BlockState::getSite(const Warp& warp, int lane, std::optional<AccessKind> access) const {
  return {ordinal, warp.getThread(lane), program.code[hasLane(warp.active, lane) ? warp.pc : warp.pcs[lane]].location,
          access};
}

LaneMask BlockState::requireDefined(Warp& warp, Register source, LaneMask lanes, std::optional<AccessKind> access) {
  lanes &= warp.undefined[source];
  for (const int lane : Lanes{lanes}) reportUndefined(getSite(warp, lane, access), warp.getOrigin(source, lane));
  return lanes;
}

void BlockState::reportUndefined(const CompactSite& site, const Origin& origin) {
  FaultRecord fault{.kind = FaultKind::uninitializedVariable, .site = site};
  if (origin.pc < 0) return result.faults.add(fault);
  const Instruction& instruction = program.code[origin.pc];
  fault.otherSite = {ordinal, origin.thread, instruction.location};
  switch (instruction.opcode) {
    case Opcode::undefine: fault.detail = program.objects[instruction.operand].description.name; break;
    case Opcode::requireDivisor: fault.kind = FaultKind::divisionByZero; break;
    case Opcode::shuffle: fault.kind = FaultKind::inactiveLaneRead; break;
    default:
      fault.kind = FaultKind::uninitializedMemory;
      fault.otherSite->access = instruction.opcode == Opcode::atomic ? AccessKind::atomic : AccessKind::load;
      fault.region = findRegion(origin.address);
      fault.offset = static_cast<Index>(origin.address - fault.region->address);
      fault.byteCount = instruction.elementBytes;
  }
  result.faults.add(fault);
}

void BlockState::propagate(Warp& warp, int lane, Register output, std::span<const ValuePart> parts) const {
  const auto undefinedPart = std::ranges::find_if(
      parts, [&](const ValuePart& part) { return hasLane(warp.undefined[part.source], part.lane); });
  if (undefinedPart == parts.end())
    warp.markDefined(output, getLaneBit(lane));
  else
    warp.markUndefined(output, lane, warp.getOrigin(undefinedPart->source, undefinedPart->lane));
  if (tracer != nullptr) tracer->onDataFlow(warp.index, lane, output, parts);
}

void BlockState::abortLaunch(const FaultRecord& fault) {
  result.faults.add(fault);
  result.status = LaunchStatus::aborted;
}

void BlockState::waitForEarlierBlocks() {
  if (launch.isParallel && !std::exchange(hasWaitedForEarlierBlocks, true))
    launch.sequencer.waitForEarlierBlocks(ordinal);
}

const Region* BlockState::findRegion(Address address) const {
  const auto& regions = launch.layout.regions;
  const auto next = std::ranges::upper_bound(regions, address, {}, &Region::address);
  const auto getDistance = [&](const Region& region) {
    const Address end = region.address + region.description.size;
    return address < region.address ? region.address - address : std::max(address, end) - end;
  };
  const Region* nearest = next == regions.begin() ? nullptr : &next[-1];
  if (next != regions.end() && (nearest == nullptr || getDistance(*next) < getDistance(*nearest))) nearest = &*next;
  if (nearest == nullptr) return nullptr;
  const Address maxDistance = nearest->description.space == AddressSpace::shared ? sharedSpacing : objectSpacing;
  return getDistance(*nearest) < maxDistance ? nearest : nullptr;
}

}  // namespace blascope::simulator

#include <cstring>

#include "engine/device/simulator/execution/address_resolution.h"
#include "engine/device/simulator/execution/instructions.h"

namespace blascope::simulator {
namespace {

/// Where a warp finds a region's bytes, and which of them are initialized.
struct StorageView {
  std::byte* bytes;
  Word* initializedBytes;  ///< Null if all are.
  BlockStorage* storage = nullptr;
  Word start = 0, laneStride = 0;

  StorageView(BlockState& block, const Warp& warp, const Region& region)
      : bytes(region.bytes), initializedBytes(region.initializedBytes) {
    if (region.startsInitialized && region.granuleShift < 0) initializedBytes = nullptr;
    const AddressSpace space = region.description.space;
    if (space != AddressSpace::shared && space != AddressSpace::local) return;
    storage = space == AddressSpace::shared ? &block.shared : &block.local;
    bytes = storage->bytes.data();
    initializedBytes = storage->initializedBytes.getWords().data();
    laneStride = space == AddressSpace::local ? block.program.frameBytes : 0;
    start = region.storageOffset + warp.getThread(0) * laneStride;
  }

  Word getIndex(int lane, Word offset) const { return start + lane * laneStride + offset; }

  /// With `needsAll` false, one initialized byte is enough: the others may be a struct's padding.
  bool isInitialized(Word index, int byteCount, bool needsAll = true) const {
    if (initializedBytes == nullptr) return true;
    const Word bits = getByteBits(index, byteCount);
    const Word initialized = std::atomic_ref(initializedBytes[index / 64]).load(std::memory_order_relaxed) & bits;
    return needsAll ? initialized == bits : initialized != 0;
  }

  /// The origin of an undefined value that was stored here, or else `load` itself.
  Origin findOrigin(Word index, const Origin& load) const {
    if (storage == nullptr) return load;
    const auto found = storage->origins.find(static_cast<Index>(index));
    return found == storage->origins.end() ? load : found->second;
  }
};

/// Calls `function` with an unsigned integer of `byteCount` bytes.
template <class Function>
void dispatchOnSize(int byteCount, const Function& function) {
  switch (byteCount) {
    case 1: return function(std::uint8_t());
    case 2: return function(std::uint16_t());
    case 4: return function(std::uint32_t());
    default: return function(std::uint64_t());
  }
}

void notifyCheckers(BlockState& block, const Warp& warp, const MemoryAccess& access) {
  const AddressSpace space = access.region.description.space;
  if (space == AddressSpace::local) {
    if (block.tracer != nullptr) block.tracer->onAccess(access);
    return;
  }
  if (space == AddressSpace::shared && block.pendingCopyCount > 0) checkPendingCopies(block, warp, access);
  for (Checker* checker : block.checkers) checker->onAccess(access);
}

/// Makes sure that the access is ordered, that races with it are tracked, and that it can be undone.
void prepareAccess(BlockState& block, const MemoryAccess& access) {
  const Region& region = access.region;
  const AddressSpace space = region.description.space;
  const bool isWrite = access.kind != AccessKind::load;
  if (isWrite && space != AddressSpace::local) {
    const int shift = std::countr_zero(static_cast<unsigned>(access.getByteCount()));
    if (region.granuleShift < 0 || shift < region.granuleShift) throw RestartRequest(region.index, shift);
  }
  if (space != AddressSpace::global) return;
  if (access.instruction.isAtomic || access.instruction.isVolatile) block.waitForEarlierBlocks();
  if (isWrite) block.launch.undoLogs[region.index]->savePages(access);
}

/// Records a poll or a change, for fair scheduling and the detection of endless loops.
void recordEffect(BlockState& block, const MemoryAccess& access, bool hasChanged) {
  const bool isGlobal = access.region.description.space == AddressSpace::global;
  if (hasChanged && isGlobal) ++block.memoryVersion;
  if (hasChanged || !(access.instruction.isAtomic || access.instruction.isVolatile)) return;
  block.hasPolled = true;
  block.hasPolledGlobalMemory |= isGlobal;
}

void loadElement(BlockState& block, Warp& warp, const MemoryAccess& access, int element) {
  const Instruction& instruction = access.instruction;
  const StorageView view(block, warp, access.region);
  const Register output = instruction.outputs[element];
  const bool needsAll = !instruction.isCopy && access.region.description.space != AddressSpace::local;
  const Word displacement = element * instruction.elementBytes;
  LaneMask uninitialized = 0;
  dispatchOnSize(instruction.elementBytes, [&]<class T>(T) {
    const auto getIndex = [view, displacement, offsets = access.offsets.data()](int lane) {
      return view.getIndex(lane, offsets[lane] + displacement);
    };
    forEachLane(access.lanes, [getIndex, bytes = view.bytes, values = warp.values[output].data()](int lane) {
      T value;
      std::memcpy(&value, bytes + getIndex(lane), sizeof value);
      values[lane] = value;
    });
    if (view.initializedBytes == nullptr) return;
    forEachLane(access.lanes, [&](int lane) {
      if (!view.isInitialized(getIndex(lane), sizeof(T), needsAll)) [[unlikely]]
        uninitialized |= getLaneBit(lane);
    });
  });
  warp.markDefined(output, access.lanes);
  for (const int lane : Lanes{uninitialized}) {
    const Word offset = access.offsets[lane] + displacement;
    warp.markUndefined(
        output, lane,
        view.findOrigin(view.getIndex(lane, offset), {warp.pc, warp.getThread(lane), access.region.address + offset}));
  }
}

/// Returns whether any byte changed.
bool storeElement(BlockState& block, Warp& warp, const MemoryAccess& access, int element) {
  const StorageView view(block, warp, access.region);
  const LaneValues& values = warp.values[access.instruction.inputs[element + 1]];
  Word changedBits = 0;
  dispatchOnSize(access.instruction.elementBytes, [&, view](auto value) {
    for (const int lane : Lanes{access.lanes}) {
      const Word index = view.getIndex(lane, access.offsets[lane] + element * sizeof value);
      decltype(value) old;
      std::memcpy(&old, view.bytes + index, sizeof old);
      value = static_cast<decltype(value)>(values[lane]);
      std::memcpy(view.bytes + index, &value, sizeof value);
      changedBits |= old ^ value;
      if (view.storage != nullptr) view.initializedBytes[index / 64] |= getByteBits(index, sizeof value);
    }
  });
  return changedBits != 0;
}

/// Shared and local memory keep an undefined value, with its origin, until it is used.
void keepUndefinedElements(BlockState& block, Warp& warp, const MemoryAccess& access) {
  const StorageView view(block, warp, access.region);
  const Instruction& instruction = access.instruction;
  for (int element = 0; element < instruction.getElementCount(); ++element)
    for (const Register input = instruction.inputs[element + 1];
         const int lane : Lanes{access.lanes & warp.undefined[input]}) {
      const auto index =
          static_cast<Index>(view.getIndex(lane, access.offsets[lane])) + element * instruction.elementBytes;
      view.storage->initializedBytes.assignRange(index, instruction.elementBytes, false);
      for (int byte = 0; byte < instruction.elementBytes; ++byte)
        view.storage->origins[index + byte] = warp.getOrigin(input, lane);
    }
}

void clearBytes(Word* words, Word offset, int byteCount) {
  if (words != nullptr) std::atomic_ref(words[offset / 64]).fetch_and(~getByteBits(offset, byteCount));
}

/// Storing an undefined value to global memory is a fault. But the undefined part of a struct that has
/// defined parts may be padding: that part only counts as never written.
void checkGlobalStore(BlockState& block, Warp& warp, const MemoryAccess& access) {
  const Instruction& instruction = access.instruction;
  const Region& region = access.region;
  if (region.initializedBytes != nullptr)
    markBytes(region.initializedBytes, access.offsets, access.lanes, access.getByteCount());
  LaneMask faulty = access.lanes;
  if (instruction.isCopy)
    for (const Register input : instruction.getInputs().subspan(1)) faulty &= warp.undefined[input];
  LaneMask reported = 0;
  for (int element = 0; element < instruction.getElementCount(); ++element) {
    const Register input = instruction.inputs[element + 1];
    reported |= block.requireDefined(warp, input, faulty & ~reported, AccessKind::store);
    for (const int lane : Lanes{access.lanes & ~faulty & warp.undefined[input]}) {
      const Word offset = access.offsets[lane] + element * instruction.elementBytes;
      clearBytes(region.initializedBytes, offset, instruction.elementBytes);
      if (const auto& usage = block.launch.usage[region.index])
        clearBytes(usage->written.getWords().data(), offset, instruction.elementBytes);
    }
  }
}

/// Returns whether memory changed.
bool updateAtomically(BlockState& block, Warp& warp, const MemoryAccess& access, int lane) {
  const Instruction& instruction = access.instruction;
  const StorageView view(block, warp, access.region);
  const Word index = view.getIndex(lane, access.offsets[lane]);
  const Register output = instruction.outputs[0];
  const int byteCount = instruction.elementBytes;
  warp.markDefined(output, getLaneBit(lane));
  if (!view.isInitialized(index, byteCount)) {
    const Origin origin =
        view.findOrigin(index, {warp.pc, warp.getThread(lane), access.region.address + access.offsets[lane]});
    if (instruction.isExchange)
      warp.markUndefined(output, lane, origin);
    else
      block.reportUndefined(block.getSite(warp, lane, AccessKind::atomic), origin);
    std::atomic_ref(view.initializedBytes[index / 64]).fetch_or(getByteBits(index, byteCount));
  }
  Word old = 0;
  std::memcpy(&old, view.bytes + index, byteCount);
  const Operation& update = block.program.operations[instruction.operand + (view.storage != nullptr ? 1 : 0)];
  const Word value =
      update.computeScalar(old, warp.values[instruction.inputs[1]][lane], warp.values[instruction.inputs[2]][lane]);
  std::memcpy(view.bytes + index, &value, byteCount);
  warp.values[output][lane] = old;
  return (value & getLowBits(8 * byteCount)) != old;
}

/// A suppressed access has been reported, so its result is a defined zero, which raises no further fault.
void zeroOutputs(BlockState& block, Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for (const int lane : Lanes{lanes})
    for (const Register output : instruction.getOutputs()) {
      warp.values[output][lane] = 0;
      block.propagate(warp, lane, output, {});
    }
}

/// As zeroOutputs(), but the outputs depend on the global addresses that they were to be loaded from.
void traceSuppressedLoads(BlockState& block, Warp& warp, const Instruction& instruction, LaneMask lanes) {
  for (const int lane : Lanes{lanes}) {
    const Address address = warp.values[instruction.inputs[0]][lane] + instruction.offset;
    zeroOutputs(block, warp, instruction, getLaneBit(lane));
    const Region* region = block.findRegion(address);
    if (region == nullptr || region->description.space != AddressSpace::global) continue;
    for (int element = 0; element < instruction.outputCount; ++element)
      block.tracer->onInvalidLoad({instruction.location, region->index, warp.getThread(lane),
                                   static_cast<Index>(address - region->address) + element * instruction.elementBytes,
                                   instruction.elementBytes},
                                  instruction.outputs[element]);
  }
}

}  // namespace

void executeLoad(BlockState& block, Warp& warp, const Instruction& instruction) {
  const LaneMask suppressed = visitRegions(block, warp, instruction, AccessKind::load, [&](const MemoryAccess& access) {
    prepareAccess(block, access);
    notifyCheckers(block, warp, access);
    for (int element = 0; element < instruction.outputCount; ++element) loadElement(block, warp, access, element);
    recordEffect(block, access, false);
  });
  if (block.tracer != nullptr) return traceSuppressedLoads(block, warp, instruction, suppressed);
  zeroOutputs(block, warp, instruction, suppressed);
}

void executeStore(BlockState& block, Warp& warp, const Instruction& instruction) {
  visitRegions(block, warp, instruction, AccessKind::store, [&](const MemoryAccess& access) {
    prepareAccess(block, access);
    notifyCheckers(block, warp, access);
    bool hasChanged = false;
    for (int element = 0; element < instruction.getElementCount(); ++element)
      hasChanged |= storeElement(block, warp, access, element);
    const AddressSpace space = access.region.description.space;
    space == AddressSpace::global ? checkGlobalStore(block, warp, access) : keepUndefinedElements(block, warp, access);
    if (instruction.isAsync && space == AddressSpace::shared) beginCopy(block, warp, access);
    recordEffect(block, access, hasChanged);
  });
}

void executeAtomic(BlockState& block, Warp& warp, const Instruction& instruction) {
  const LaneMask suppressed =
      visitRegions(block, warp, instruction, AccessKind::atomic, [&](const MemoryAccess& access) {
        prepareAccess(block, access);
        notifyCheckers(block, warp, access);
        for (const Register input : instruction.getInputs().subspan(1))
          block.requireDefined(warp, input, access.lanes, AccessKind::atomic);
        for (const int lane : Lanes{access.lanes})
          recordEffect(block, access, updateAtomically(block, warp, access, lane));
      });
  zeroOutputs(block, warp, instruction, suppressed);
}

void executeDeclaration(BlockState& block, Warp& warp, const Instruction& instruction) {
  const Region* region = block.findRegion(warp.values[instruction.inputs[0]][getFirstLane(warp.active)]);
  if (region == nullptr || region->description.space != AddressSpace::local) return;
  const StorageView view(block, warp, *region);
  for (const int lane : Lanes{warp.active}) {
    const auto start = static_cast<Index>(view.getIndex(lane, 0));
    block.local.initializedBytes.assignRange(start, region->description.size, false);
    for (Index byte = 0; byte < region->description.size && !block.local.origins.empty(); ++byte)
      block.local.origins.erase(start + byte);
  }
}

void executeAlignmentCheck(BlockState& block, Warp& warp, const Instruction& instruction) {
  for (const int lane : Lanes{warp.active}) {
    const Address address = warp.values[instruction.inputs[0]][lane] + instruction.offset;
    if (address % instruction.elementBytes == 0) continue;
    const Region* region = block.findRegion(address);
    block.result.faults.add({.kind = FaultKind::misaligned,
                             .site = block.getSite(warp, lane),
                             .region = region,
                             .offset = static_cast<Index>(address - (region != nullptr ? region->address : 0)),
                             .byteCount = instruction.elementBytes});
  }
}

std::optional<Word> loadScalar(BlockState& block, Warp& warp, int lane, Address address, int byteCount) {
  const Region* region = block.findRegion(address);
  const CompactSite site = block.getSite(warp, lane, AccessKind::load);
  if (const auto fault = findAddressFault(site, region, address, byteCount)) {
    block.result.faults.add(*fault);
    return std::nullopt;
  }
  const StorageView view(block, warp, *region);
  const Word index = view.getIndex(lane, address - region->address);
  if (!view.isInitialized(index, byteCount)) {
    block.reportUndefined(block.getSite(warp, lane), view.findOrigin(index, {warp.pc, warp.getThread(lane), address}));
    return std::nullopt;
  }
  Word value = 0;
  std::memcpy(&value, view.bytes + index, byteCount);
  return value;
}

}  // namespace blascope::simulator

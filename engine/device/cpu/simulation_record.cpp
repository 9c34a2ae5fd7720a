#include "engine/device/cpu/simulation_record.h"

#include <algorithm>
#include <ranges>

namespace blascope {
namespace {

/// A launch's map of writers takes more memory than its buffer, and code may launch thousands of times.
constexpr std::size_t maxMappedLaunchCount = 256;

/// An empty mask has no bit set, and stays empty until one is.
void addMask(std::vector<std::uint64_t>& target, std::span<const std::uint64_t> source) {
  if (target.empty() && std::ranges::any_of(source, std::identity())) target.resize(source.size());
  for (auto [targetWord, sourceWord] : std::views::zip(target, source)) targetWord |= sourceWord;
}

void removeMask(std::span<std::uint64_t> target, std::span<const std::uint64_t> source) {
  for (auto [targetWord, sourceWord] : std::views::zip(target, source)) targetWord &= ~sourceWord;
}

/// True if `mask`, which has at least as many words, has every bit of `subset`.
bool containsMask(std::span<const std::uint64_t> mask, std::span<const std::uint64_t> subset) {
  for (const auto [word, subsetWord] : std::views::zip(mask, subset))
    if ((subsetWord & ~word) != 0) return false;
  return true;
}

ElementWriters toElementWriters(const simulator::Writers& writers, int step) {
  ElementWriters result{.count = writers.count, .isAtomic = writers.usedAtomics, .step = step};
  for (const simulator::Site& site : writers.sites) result.firstWriters.push_back(toThreadAccess(site));
  return result;
}

auto getFaultKey(const simulator::Fault& fault) {
  const simulator::Site otherSite = fault.otherSite.value_or(simulator::Site{});
  const simulator::MemoryObject object = fault.object.value_or(simulator::MemoryObject{});
  return std::tuple(fault.kind, fault.site.location.line, fault.site.access, otherSite.location.line, otherSite.access,
                    object.name, object.allocationIndex);
}

auto getCounterKey(const simulator::AccessCounters& counters) {
  return std::tuple(counters.location.line, counters.space, counters.access);
}

}  // namespace

ThreadAccess toThreadAccess(const simulator::Site& site) {
  return {{site.thread.block, site.thread.thread}, site.location.line};
}

SimulationRecorder::SimulationRecorder(const std::vector<Buffer>& buffers) {
  record_.bufferAccesses.resize(buffers.size());
  for (const Buffer& buffer : buffers) {
    ByteSet initialized(buffer.size, 1);
    if (buffer.initializedBytes)
      buffer.initializedBytes->forEachRange([&](Range range) { initialized.add(range); });
    else
      initialized.add(Range{0, buffer.size});
    const Mask initializedMask = initialized.toBitmap();
    buffers_.push_back({buffer.size, initializedMask, initializedMask});
  }
}

void SimulationRecorder::addCallWrite(int buffer, const View& view) {
  BufferState& state = buffers_[buffer];
  ByteSet written(state.size, 1);
  written.add(view);
  addMask(state.initialized, written.toBitmap());
  addMask(state.everInitialized, state.initialized);
}

void SimulationRecorder::addLaunch(int step, simulator::LaunchReport report) {
  for (int buffer = 0; buffer < std::ssize(report.usage); ++buffer)
    addUsage(step, buffer, std::move(report.usage[buffer]));
  for (const simulator::Fault& fault : report.faults) addFault(step, fault);
  for (const simulator::AccessCounters& counters : report.memoryAccess) addCounters(counters);
  record_.instructionCount += report.instructionCount;
  record_.trace = std::move(report.trace);
}

void SimulationRecorder::addUsage(int step, int buffer, simulator::AllocationUsage usage) {
  BufferState& state = buffers_[buffer];
  KernelOperandAccess& access = record_.bufferAccesses[buffer];
  addMask(state.read, usage.read.getWords());
  if (access.readLine == 0) access.readLine = usage.readLocation.line;
  if (usage.narrowestStore == 0) return;
  if (access.writeStep < 0) access.writeStep = step, access.writeLine = usage.writeLocation.line;
  if (containsMask(usage.written.getWords(), state.written)) state.launchWriters.clear();
  if (state.launchWriters.size() == maxMappedLaunchCount) state.launchWriters.pop_back();
  state.launchWriters.push_front({step, std::move(usage.findWriters)});
  addMask(state.written, usage.written.getWords());
  addMask(state.raced, usage.raced.getWords());
  addMask(state.everInitialized, state.initialized);
}

void SimulationRecorder::addFault(int step, const simulator::Fault& fault) {
  const auto first = std::ranges::find(record_.faults, getFaultKey(fault), getFaultKey);
  if (first == record_.faults.end()) return record_.faults.push_back({fault, step});
  first->count += fault.count;
  first->maxDistance = std::max(first->maxDistance, fault.maxDistance);
}

void SimulationRecorder::addCounters(const simulator::AccessCounters& counters) {
  auto& totals = record_.accessCounters;
  const auto total = std::ranges::lower_bound(totals, getCounterKey(counters), {}, getCounterKey);
  if (total == totals.end() || getCounterKey(*total) != getCounterKey(counters))
    return void(totals.insert(total, counters));
  total->requests += counters.requests;
  total->sectors += counters.sectors;
  total->wavefronts += counters.wavefronts;
}

SimulationRecord SimulationRecorder::takeRecord() {
  for (auto [state, access] : std::views::zip(buffers_, record_.bufferAccesses)) {
    Mask undefined = std::move(state.everInitialized);
    removeMask(undefined, state.initialized);
    access.undefined = {state.size, 1, undefined};
    access.read = {state.size, 1, state.read};
    access.written = {state.size, 1, state.written};
    access.raced = {state.size, 1, state.raced};
    access.findWriters = [launches = std::move(state.launchWriters),
                          written = access.written](Index offset) -> std::optional<ElementWriters> {
      for (const LaunchWriters& launch : launches)
        if (const simulator::Writers writers = launch.findWriters(offset); writers.count > 0)
          return toElementWriters(writers, launch.step);
      return written.contains(offset) ? std::nullopt : std::optional(ElementWriters{});
    };
  }
  return std::move(record_);
}

}  // namespace blascope

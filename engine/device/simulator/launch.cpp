#include "engine/device/simulator/launch.h"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <set>

#include "engine/device/simulator/execution/block_runner.h"
#include "engine/device/simulator/execution/block_sample.h"

namespace blascope::simulator {
namespace {

constexpr Index maxSimulatedBlockCount = Index{1} << 24;
constexpr Index maxStaticSharedBytes = 48 * 1024, maxOptInSharedBytes = 227 * 1024;

Index getVolume(const Dim3& size) { return size[0] * size[1] * size[2]; }

/// Empty if a GPU would start the launch.
std::string findLaunchError(const KernelLaunch& launch, const KernelInfo& kernel, const LaunchOptions& options) {
  for (const auto& [name, size, limits] : {std::tuple{"grid", launch.grid, Dim3{2'147'483'647, 65'535, 65'535}},
                                           {"block", launch.block, Dim3{1024, 1024, 64}}})
    for (int axis = 0; axis < 3; ++axis)
      if (size[axis] < 1 || size[axis] > limits[axis])
        return fmt::format("the {}'s {} is {}, and must be from 1 to {}", name, "xyz"[axis], size[axis], limits[axis]);
  if (const Index limit = std::min<Index>(kernel.maxThreadsPerBlock, 1024); getVolume(launch.block) > limit)
    return fmt::format("the block has {} threads, and the limit{} is {}", getVolume(launch.block),
                       limit < 1024 ? " in __launch_bounds__" : "", limit);
  const Index staticBytes = kernel.traits.staticSharedBytes;
  if (staticBytes > maxStaticSharedBytes)
    return fmt::format("the kernel has {} bytes of static shared memory, and the limit is {}", staticBytes,
                       maxStaticSharedBytes);
  const Index limit = std::min(options.maxSharedBytes, maxOptInSharedBytes);
  if (launch.dynamicSharedBytes < 0 || launch.dynamicSharedBytes > limit - staticBytes)
    return fmt::format("the launch has {} bytes of dynamic and {} of static shared memory, and the limit is {} in all",
                       launch.dynamicSharedBytes, staticBytes, limit);
  return "";
}

LaunchShape makeShape(const KernelLaunch& launch, const LaunchOptions& options) {
  std::set<Dim3> distinctBlocks;
  for (const Dim3& block : options.blocks) {
    const bool isInGrid = std::ranges::all_of(
        std::views::iota(0, 3), [&](int axis) { return block[axis] >= 0 && block[axis] < launch.grid[axis]; });
    if (!isInGrid || !distinctBlocks.insert(block).second)
      throw InputError("block ({}, {}, {}) is outside the grid, or is chosen twice", block[0], block[1], block[2]);
  }
  const Index blockCount = options.blocks.empty() ? getVolume(launch.grid) : std::ssize(options.blocks);
  return {launch.grid, launch.block, options.blocks, std::min(blockCount, maxSimulatedBlockCount)};
}

std::vector<std::byte> packArguments(const KernelLaunch& launch, const KernelInfo& kernel) {
  if (launch.arguments.size() != kernel.parameterSizes.size())
    throw InputError("{} takes {} arguments, not {}", launch.symbol, kernel.parameterSizes.size(),
                     launch.arguments.size());
  std::vector<std::byte> packed;
  for (const auto& [argument, size] : std::views::zip(launch.arguments, kernel.parameterSizes)) {
    if (std::ssize(argument) < size)
      throw InputError("a parameter of {} has {} bytes, and its argument only {}", launch.symbol, size,
                       argument.size());
    packed.append_range(std::span(argument).first(size));
    packed.resize(roundUp(std::ssize(packed), 16));
  }
  return packed;
}

Region makeAllocationRegion(const Allocation& allocation, int index) {
  const auto size = std::ssize(allocation.bytes);
  const auto& mask = allocation.initializedBytes;
  if (allocation.address % 16 != 0 || allocation.address < 4 * sharedBase || allocation.address >= variableBase - size)
    throw InputError("the address {:#x} of allocation {} is misaligned or out of range", allocation.address, index);
  if (!mask.empty() && std::ssize(mask) < ceilDiv(size, 64))
    throw InputError("initializedBytes of allocation {} has {} words for {} bytes", index, mask.size(), size);
  return {{AddressSpace::global, index, allocation.name, size},
          allocation.address,
          allocation.kind,
          allocation.bytes.data(),
          mask.empty() ? nullptr : mask.data()};
}

/// Spares the loads of an input the test of each byte. A scan would cost more than that for a small launch.
bool isCheaplyProvedInitialized(const Region& region, const LaunchShape& shape) {
  const Index size = region.description.size;
  if (region.initializedBytes == nullptr || size > 1024 * shape.blockCount * shape.getThreadCount()) return false;
  return std::ranges::all_of(std::span(region.initializedBytes, size / 64),
                             [](Word word) { return word == ~Word{0}; }) &&
         (size % 64 == 0 || std::countr_one(region.initializedBytes[size / 64]) >= size % 64);
}

void addRegions(LaunchLayout& layout, const Module& module, std::span<const Allocation> allocations,
                Index dynamicSharedBytes) {
  std::vector<Region>& regions = layout.regions;
  for (const auto& [index, allocation] : std::views::enumerate(allocations))
    regions.push_back(makeAllocationRegion(allocation, static_cast<int>(index)));
  for (Region& region : regions) region.startsInitialized = isCheaplyProvedInitialized(region, layout.shape);
  for (const ModuleVariable& variable : module.getVariables())
    regions.push_back({.description = {variable.space, -1, getSourceName(variable.symbol), variable.bytes.size()},
                       .address = variable.address,
                       .bytes = variable.bytes.data()});
  for (const ProgramObject& object : layout.program.objects) {
    if (object.isPromoted) continue;
    Region& region = regions.emplace_back(object.description, object.address);
    region.storageOffset = object.storageOffset;
    if (object.description.space == AddressSpace::constant)
      region.bytes = layout.arguments.data() + object.storageOffset;
    if (object.description.space == AddressSpace::shared) region.granuleShift = 2;
    if (object.description.isDynamicShared) region.description.size = dynamicSharedBytes;
  }
  std::ranges::stable_sort(regions, {}, &Region::address);
  for (auto [index, region] : std::views::enumerate(regions)) region.index = static_cast<int>(index);
}

LaunchReport makeReport(LaunchState& state, std::size_t allocationCount) {
  const LaunchLayout& layout = state.layout;
  BlockResult& total = state.sequencer.total;
  LaunchReport report{
      .status = total.status,
      .stopSite = total.stopSite.transform([&](const CompactSite& site) { return layout.expandSite(site); }),
      .completedBlockCount = state.sequencer.completedCount,
      .instructionCount = total.instructionCount,
      .traits = layout.program.info.traits,
      .faults = total.faults.expandFaults(layout),
      .memoryAccess = total.accessTotals.expandCounters(),
      .usage = std::vector<AllocationUsage>(allocationCount),
      .output = std::move(total.output)};
  if (report.status == LaunchStatus::completed && report.completedBlockCount < getVolume(layout.shape.grid))
    report.status = layout.shape.chosenBlocks.empty() ? LaunchStatus::budgetExceeded : LaunchStatus::partial;
  // A chosen block may be waiting for one that does not run.
  if (!layout.shape.chosenBlocks.empty() && layout.program.hasSynchronizingAccesses &&
      std::erase_if(report.faults, [](const Fault& fault) { return fault.kind == FaultKind::endlessLoop; }) > 0)
    report.status = LaunchStatus::budgetExceeded;
  for (const Region& region : layout.regions)
    if (const auto& usage = state.usage[region.index])
      report.usage[region.description.allocationIndex] = usage->takeUsage(layout);
  if (state.tracer) report.trace = state.tracer->takeTrace();
  return report;
}

void restoreMemory(const LaunchState& state) {
  for (const auto& log : state.undoLogs)
    if (log) log->restorePages();
}

/// Runs the blocks of a launch, as often as it takes to choose them.
class LaunchRunner {
 public:
  LaunchRunner(LaunchLayout& layout, std::size_t allocationCount, const LaunchOptions& options, const TaskContext& task)
      : layout_(layout), allocationCount_(allocationCount), options_(options), task_(task) {}

  /// If `isDiscarded` accepts the report, memory is restored.
  LaunchReport runShape(LaunchShape shape, const std::function<bool(const LaunchReport&)>& isDiscarded = {}) {
    layout_.shape = std::move(shape);
    for (bool isParallel = layout_.shape.blockCount > 1;;) {
      LaunchState state(layout_, options_, task_, isParallel);
      try {
        runBlocks(state);
        LaunchReport report = makeReport(state, allocationCount_);
        if (isDiscarded && isDiscarded(report)) restoreMemory(state);
        return report;
      } catch (const RestartRequest& request) {
        restoreMemory(state);
        if (request.regionIndex < 0)
          isParallel = false;
        else
          layout_.regions[request.regionIndex].granuleShift = request.granuleShift;
      }
    }
  }

  /// The first blocks may be the longest, so the whole grid still runs if the sample suggests that it fits.
  LaunchReport runGridOrSample(LaunchShape grid) {
    const auto isGridTooLong = [](const LaunchReport& report) {
      return report.status == LaunchStatus::budgetExceeded && !report.stopSite;
    };
    const Index gridVolume = getVolume(grid.grid);
    const auto fitsBudget = [&](const LaunchReport& sample) {
      return sample.status == LaunchStatus::partial && gridVolume <= maxSimulatedBlockCount &&
             sample.instructionCount / sample.completedBlockCount <= options_.maxInstructions / gridVolume;
    };
    grid.stopsAtEstimate = true;
    if (gridVolume > maxSimulatedBlockCount) grid.blockCount = 1;
    LaunchReport report = runShape(grid, isGridTooLong);
    if (!isGridTooLong(report)) return report;
    const LaunchShape sample = makeSampleShape(grid, report.instructionCount / report.completedBlockCount);
    report = runShape(sample, fitsBudget);
    if (!fitsBudget(report)) return report;
    grid.stopsAtEstimate = false;
    report = runShape(grid, isGridTooLong);
    if (isGridTooLong(report)) return runShape(sample);
    return report;
  }

 private:
  LaunchShape makeSampleShape(const LaunchShape& grid, Index instructionsPerBlock) const {
    constexpr Index sampleBudgetDivisor = 256, maxSampleCount = 256;
    std::vector<Dim3> blocks = sampleBlocks(
        grid.grid, std::min(maxSampleCount, options_.maxInstructions / sampleBudgetDivisor / instructionsPerBlock));
    const Index blockCount = std::ssize(blocks);
    return {grid.grid, grid.block, std::move(blocks), blockCount};
  }

  LaunchLayout& layout_;
  const std::size_t allocationCount_;
  const LaunchOptions& options_;
  const TaskContext& task_;
};

}  // namespace

LaunchReport launchKernel(Module& module, const KernelLaunch& launch, std::span<const Allocation> allocations,
                          const LaunchOptions& options, const TaskContext& task) {
  const Program& program = module.getProgram(launch.symbol);
  auto arguments = packArguments(launch, program.info);
  if (std::string error = findLaunchError(launch, program.info, options); !error.empty())
    return {.status = LaunchStatus::rejected, .launchError = std::move(error), .traits = program.info.traits};
  LaunchLayout layout{program, makeShape(launch, options), program.sharedStorageBytes + launch.dynamicSharedBytes,
                      std::move(arguments)};
  addRegions(layout, module, allocations, launch.dynamicSharedBytes);
  LaunchRunner runner(layout, allocations.size(), options, task);
  return options.samplesBlocks && options.blocks.empty() ? runner.runGridOrSample(layout.shape)
                                                         : runner.runShape(layout.shape);
}

}  // namespace blascope::simulator

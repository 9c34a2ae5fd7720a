#include "engine/device/cpu/simulated_run.h"

#include <algorithm>
#include <limits>

namespace blascope {
namespace {

class SimulatedRun {
 public:
  SimulatedRun(const RunRequest& request, Model& model, SimulatorModule& module, const SimulationOptions& options,
               const TaskContext& task)
      : request_(request), model_(model), module_(module), options_(options), task_(task), recorder_(request.buffers) {
    for (const Buffer& buffer : request.buffers) {
      addresses_.push_back(reinterpret_cast<std::byte*>(simulator::getAllocationAddress(std::ssize(addresses_))));
      std::vector<simulator::Address>& table = pointerTables_.emplace_back();
      for (const Pointer& pointer : buffer.pointers)
        table.push_back(pointer.buffer < 0 ? 0 : simulator::getAllocationAddress(pointer.buffer) + pointer.offset);
    }
  }

  RunResult run() {
    result_.kernel = module_.report;
    module_.module->resetVariables();
    int launchIndex = 0;
    const Index stepCount = options_.tracedBlock ? options_.tracedBlock->step + 1 : std::ssize(request_.steps);
    for (int step = 0; step < stepCount && result_.status == Status::success && !partialLaunch_; ++step) {
      task_.throwIfStopped();
      request_.steps[step].isCall() ? runCall(step) : runLaunch(step, launchIndex++);
      if (result_.status != Status::success) result_.failedStep = step;
    }
    auto record = std::make_shared<SimulationRecord>(recorder_.takeRecord());
    record->partialLaunch = partialLaunch_;
    result_.simulation = std::move(record);
    return std::move(result_);
  }

 private:
  void runCall(int step) {
    const auto effects = model_.runCall(request_.steps[step].getCall(), task_);
    if (!effects) return void(result_.status = effects.error());
    for (const Effect& effect : *effects)
      for (const Access& access : effect.accesses)
        if (access.writes) recorder_.addCallWrite(access.buffer, access.view);
  }

  std::vector<simulator::Allocation> makeAllocations() {
    using Kind = simulator::Allocation::Kind;
    std::vector<simulator::Allocation> allocations;
    for (int i = 0; i < std::ssize(request_.buffers); ++i) {
      const Buffer& buffer = request_.buffers[i];
      allocations.push_back({.address = simulator::getAllocationAddress(i),
                             .bytes = buffer.pointers.empty() ? model_.getWritableBytes(i, task_)
                                                              : std::as_writable_bytes(std::span(pointerTables_[i])),
                             .kind = buffer.memory == MemorySpace::host ? Kind::host : Kind::device});
      if (buffer.pointers.empty()) allocations.back().initializedBytes = recorder_.getInitializedMask(i);
    }
    return allocations;
  }

  simulator::LaunchOptions makeLaunchOptions(int step, const simulator::KernelTraits& traits) const {
    // Every launch opts in to the most shared memory, as on the GPU worker.
    simulator::LaunchOptions launchOptions{.maxInstructions = options_.maxInstructions,
                                           .maxBlockInstructions = options_.maxBlockInstructions,
                                           .maxSharedBytes = std::numeric_limits<Index>::max(),
                                           .samplesBlocks = true,
                                           .recordsUsage = request_.kernel.recordsUsage};
    if (!isTraced(step)) return launchOptions;
    constexpr Index maxTracedInstructions = 2'000'000;
    launchOptions.maxBlockInstructions = std::min(options_.maxBlockInstructions, maxTracedInstructions);
    launchOptions.tracedBlock = options_.tracedBlock->block;
    if (!traits.usesFences) launchOptions.blocks = {options_.tracedBlock->block};
    return launchOptions;
  }

  bool isTraced(int step) const { return options_.tracedBlock && options_.tracedBlock->step == step; }

  simulator::LaunchReport launchOnSimulator(int step) {
    const Launch& launch = request_.steps[step].getLaunch();
    if (std::string error = findLaunchConfigError(launch); !error.empty())
      return {.status = simulator::LaunchStatus::rejected, .launchError = std::move(error)};
    simulator::KernelLaunch kernelLaunch{module_.symbols.at(launch.name), launch.grid, launch.block,
                                         launch.sharedBytes};
    for (const ArgumentBytes& bytes : packArguments(launch, module_.report.getSignature(launch.name), addresses_))
      kernelLaunch.arguments.emplace_back(std::from_range, bytes);
    return simulator::launchKernel(*module_.module, kernelLaunch, makeAllocations(),
                                   makeLaunchOptions(step, module_.module->getKernelInfo(kernelLaunch.symbol).traits),
                                   task_);
  }

  void endWithPartialLaunch(int step, const simulator::LaunchReport& report) {
    // Blocks that synchronize may each update the same element.
    const bool hasIndependentBlocks = !report.traits.usesAtomics && !report.traits.usesFences;
    partialLaunch_ = {step, report.completedBlockCount, report.stopSite.transform(toThreadAccess),
                      report.status == simulator::LaunchStatus::partial && hasIndependentBlocks &&
                          listStepIndices<Launch>(request_.steps).size() == 1 &&
                          step + 1 == std::ssize(request_.steps)};
  }

  void runLaunch(int step, int launchIndex) {
    using enum simulator::LaunchStatus;
    const Launch& launch = request_.steps[step].getLaunch();
    simulator::LaunchReport report = launchOnSimulator(step);
    for (std::size_t i = 0; i < report.usage.size(); ++i)
      if (!request_.buffers[i].pointers.empty() && report.usage[i].narrowestStore > 0)
        throw simulator::UnsupportedError("a store to an array of pointers", report.usage[i].writeLocation);
    switch (report.status) {
      case completed: break;
      case rejected:  // As in CUDA, the later steps still run.
        if (result_.kernel.failedLaunch >= 0) break;
        result_.kernel.failedLaunch = launchIndex;
        result_.kernel.launchError = report.launchError;
        break;
      case aborted: {
        const bool isEndless =
            std::ranges::contains(report.faults, simulator::FaultKind::endlessLoop, &simulator::Fault::kind);
        result_.status = isEndless ? Status::timeout : Status::crash;
        result_.fault = launch.name + (isEndless ? " never ends" : " aborts");
        break;
      }
      case partial:
      case budgetExceeded:
        if (!isTraced(step)) endWithPartialLaunch(step, report);
        if (report.trace && report.status == budgetExceeded)
          report.trace->isAccessListTruncated = report.trace->areInputsTruncated = true;
    }
    recorder_.addLaunch(step, std::move(report));
  }

  const RunRequest& request_;
  Model& model_;
  SimulatorModule& module_;
  const SimulationOptions& options_;
  const TaskContext& task_;
  SimulationRecorder recorder_;
  std::vector<std::byte*> addresses_;                           ///< Of each buffer, as kernels see it.
  std::vector<std::vector<simulator::Address>> pointerTables_;  ///< The contents of the buffers that hold pointers.
  RunResult result_;
  std::optional<PartialLaunch> partialLaunch_;
};

}  // namespace

RunResult simulateSteps(const RunRequest& request, Model& model, SimulatorModuleCache& modules,
                        const SimulationOptions& options, const TaskContext& task) try {
  SimulatorModule& module = modules.getModule(request.kernel.source, listActions<Launch>(request.steps), task);
  if (request.kernel.compileOnly || !module.module) return {.kernel = module.report};
  return SimulatedRun(request, model, module, options, task).run();
} catch (const simulator::UnsupportedError& error) {
  throw DeviceError("kernel{} {}, so this case needs a GPU", error.location.line > 0 ? "," : ":", error.what());
}

}  // namespace blascope

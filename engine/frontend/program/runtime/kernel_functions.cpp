#include <cstring>
#include <ranges>

#include "engine/analysis/diagnose/kernel_fault_findings.h"
#include "engine/core/base/text.h"
#include "engine/device/simulator/launch.h"
#include "engine/frontend/program/kernel_symbol.h"
#include "engine/frontend/program/runtime/api_functions.h"
#include "engine/frontend/program/runtime/device_units.h"
#include "engine/frontend/program/runtime/gpu_step.h"
#include "engine/frontend/program/runtime/memory_faults.h"

namespace blascope::program {
namespace {

using simulator::FaultKind;

DeviceSymbol& getKernelArgument(RunContext& context) {
  const auto symbol = context.symbols.find(context.getArgument(0));
  if (symbol == context.symbols.end() || symbol->second.isVariable)
    rejectCall(cuda::invalidFunction, FindingKind::launch, "its function is not a kernel.");
  return symbol->second;
}

/// The error that every call returns after such a fault, or 0.
int getStickyError(FaultKind kind) {
  switch (kind) {
    case FaultKind::nullPointer:
    case FaultKind::invalidAddress:
    case FaultKind::hostMemory: return cuda::illegalAddress;
    case FaultKind::misaligned: return cuda::misalignedAddress;
    case FaultKind::assertion: return cuda::assertion;
    case FaultKind::endlessLoop:
    case FaultKind::trap: return cuda::launchFailure;
    default: return cuda::success;
  }
}

Footprint makeFootprint(const simulator::ByteMask& mask, Index size) {
  return mask.getWords().empty() ? Footprint{} : Footprint::fromByteSet(ByteSet(size, 1, mask.getWords()));
}

class KernelLaunch {
 public:
  explicit KernelLaunch(RunContext& context)
      : context_(context), kernel_(getKernelArgument(context)), unit_(loadDeviceUnit(context, kernel_.unit)) {}

  void run() {
    const KernelSymbol symbol = parseKernelSymbol(kernel_.name);
    capture::RunStep& step = context_.step;
    step.name = symbol.name;
    step.parameterTypes = symbol.parameterTypes;
    for (int index = 1; index <= 6; ++index)
      step.launchConfiguration.push_back(static_cast<unsigned>(context_.getArgument(index)));
    step.launchConfiguration.push_back(context_.getInteger(8));
    launch_ = makeLaunch(step);
    step.description = fmt::format("{} blocks of {} threads", formatDim(launch_.grid), formatDim(launch_.block));
    const simulator::KernelInfo& info = unit_.module->getKernelInfo(kernel_.name);
    step.narrowestType = info.traits.reducedPrecision;
    readArguments(info);
    context_.enterStream(context_.getArgument(9), -1);
    if (const std::string error = findLaunchConfigError(launch_); !error.empty())
      rejectCall(cuda::invalidValue, FindingKind::launch, error + ".");
    listAllocations();
    loadManagedVariables(context_, kernel_.unit);
    std::string key = fmt::format("{} {}", kernel_.unit, kernel_.name);
    capture::encodeValue(step.launchConfiguration, key);
    capture::encodeValue(step.arguments, key);
    if (!context_.replayStep(key)) simulate(info, key);
    storeManagedVariables(context_, kernel_.unit);
  }

 private:
  void readArguments(const simulator::KernelInfo& info) {
    HostMemory& memory = context_.environment.hostMemory;
    std::vector<Address> addresses(info.parameterSizes.size());
    bool isReadable = memory.readBytes(context_.getArgument(7), std::as_writable_bytes(std::span(addresses)));
    for (const auto& [index, size] : std::views::enumerate(info.parameterSizes)) {
      capture::StepArgument& argument = context_.step.arguments.emplace_back();
      argument.bytes.resize(size);
      isReadable = isReadable && memory.readBytes(addresses[index], std::as_writable_bytes(std::span(argument.bytes)));
      std::memcpy(&argument.value, argument.bytes.data(), std::min<std::size_t>(size, sizeof argument.value));
      Allocation* allocation = size == sizeof(Address) ? context_.memory.findNearest(argument.value) : nullptr;
      if (allocation == nullptr) continue;
      argument.buffer = allocation->index;
      const auto& types = context_.step.parameterTypes;
      context_.describeFromUse(*allocation, static_cast<int>(index),
                               index < std::ssize(types) ? findPointeeType(types[index]) : std::nullopt);
    }
    if (!isReadable) rejectCall(cuda::invalidValue, FindingKind::launch, "its arguments are not in host memory.");
  }

  /// A kernel can reach any live allocation, through pointers in structs and arrays.
  void listAllocations() {
    const auto isArgument = [&](const Allocation& allocation) {
      return std::ranges::contains(context_.step.arguments, allocation.index, &capture::StepArgument::buffer);
    };
    for (Allocation* allocation : std::views::values(context_.memory.getLiveAllocations())) {
      if (allocation->space == Space::managed || isArgument(*allocation)) context_.refreshMappedMemory(*allocation);
      if (allocation->space != Space::symbol) allocations_.push_back(allocation);
    }
    for (const capture::StepArgument& argument : context_.step.arguments)
      if (Allocation* allocation = argument.buffer < 0 ? nullptr : &context_.memory.getAllocation(argument.buffer);
          allocation != nullptr && !allocation->bytes && !std::ranges::contains(allocations_, allocation))
        allocations_.push_back(allocation);
  }

  std::vector<simulator::Allocation> makeSimulatorAllocations() const {
    std::vector<simulator::Allocation> result;
    for (Allocation* allocation : allocations_) {
      simulator::Allocation& added = result.emplace_back(allocation->address);
      added.name = context_.getName(*allocation);
      if (!allocation->bytes) {
        added.kind = simulator::Allocation::Kind::freed;
        added.bytes = {static_cast<std::byte*>(nullptr), static_cast<std::size_t>(allocation->size)};
        continue;
      }
      added.bytes = allocation->getBytes();
      const bool isTracked = allocation->space != Space::pinned || !allocation->snapshot.empty();
      if (isTracked && !allocation->isFullyInitialized()) added.initializedBytes = allocation->getInitializedMask();
    }
    return result;
  }

  void simulate(const simulator::KernelInfo& info, const std::string& key) {
    simulator::KernelLaunch request{kernel_.name, launch_.grid, launch_.block, launch_.sharedBytes};
    for (const capture::StepArgument& argument : context_.step.arguments)
      request.arguments.emplace_back(std::from_range, std::as_bytes(std::span(argument.bytes)));
    simulator::LaunchOptions options{.samplesBlocks = true};
    if (kernel_.maxDynamicSharedBytes >= 0)
      options.maxSharedBytes = kernel_.maxDynamicSharedBytes + info.traits.staticSharedBytes;
    copyVariablesToModule(unit_);
    std::optional<GpuLaunch> gpuLaunch;
    if (context_.environment.device.getInfo().isGpu) gpuLaunch.emplace(context_);
    const simulator::LaunchReport report =
        simulator::launchKernel(*unit_.module, request, makeSimulatorAllocations(), options, context_.environment.task);
    if (report.status == simulator::LaunchStatus::rejected) rejectLaunch(report.launchError);
    for (const simulator::Fault& fault : report.faults) reportKernelFault(fault);
    if (context_.hasStepFault()) gpuLaunch.reset();
    if (report.status != simulator::LaunchStatus::completed && report.status != simulator::LaunchStatus::aborted) {
      const auto gpuEffects = gpuLaunch ? gpuLaunch->run() : std::nullopt;
      if (!gpuEffects) throwBudgetError();
      context_.uncheckedKernels.insert(launch_.name);
      return context_.applyComputation(*gpuEffects, key);
    }
    context_.pendingKernelOutput += report.output;
    std::vector<AllocationEffect> effects = copyVariablesFromModule(unit_);
    for (const auto& [allocation, usage] : std::views::zip(allocations_, report.usage))
      if (AllocationEffect effect{allocation, makeFootprint(usage.read, allocation->size),
                                  makeFootprint(usage.written, allocation->size), report.traits.usesAtomics};
          allocation->bytes && !(effect.read.empty() && effect.written.empty()))
        effects.push_back(std::move(effect));
    const auto isReachable = [&](const AllocationEffect& effect) {
      return effect.allocation->space == Space::symbol || gpuLaunch->isArgument(effect.allocation);
    };
    if (gpuLaunch && !(std::ranges::all_of(effects, isReachable) && gpuLaunch->run()))
      context_.simulatedKernels.insert(launch_.name);
    context_.applyComputation(effects, report.output.empty() ? key : "");
  }

  [[noreturn]] void rejectLaunch(const std::string& error) const {
    const bool needsOptIn = launch_.sharedBytes > 0 && kernel_.maxDynamicSharedBytes < 0 && error.contains("dynamic");
    rejectCall(cuda::invalidValue, FindingKind::launch,
               needsOptIn ? fmt::format("{}. For more, first call cudaFuncSetAttribute({}, "
                                        "cudaFuncAttributeMaxDynamicSharedMemorySize, {}).",
                                        error, launch_.name, launch_.sharedBytes)
                          : error + ".");
  }

  /// Names the integer arguments that are large enough to matter.
  [[noreturn]] void throwBudgetError() {
    constexpr Index minLargeSize = 128;
    std::vector<std::string> sizes;
    for (const auto& [index, argument] : std::views::enumerate(context_.step.arguments))
      if (const auto& types = context_.step.parameterTypes;
          index < std::ssize(types) && argument.value >= minLargeSize &&
          (types[index].ends_with("int") || types[index].ends_with("long")))
        sizes.push_back(fmt::format(
            "{} = {}", context_.getArgumentName(static_cast<int>(index), fmt::format("argument {}", index + 1)),
            formatInteger(argument.value)));
    if (sizes.empty())
      sizes.push_back(fmt::format("the size that gives its grid of {} blocks", formatDim(launch_.grid)));
    const std::string site = formatSite(context_.run, context_.step.site, -1);
    context_.endStep();
    throw DeviceError("{} on {} is too large to simulate in full; lower {}", launch_.name, site,
                      formatList(sizes, "or"));
  }

  void reportKernelFault(const simulator::Fault& fault) {
    const auto getSite = [&](const simulator::Site& site) {
      // Thrust's kernel is in Blascope's headers, so its faults are at the launch.
      return site.location.file.starts_with(simulator::cudaHeaderDirectory)
                 ? context_.step.site
                 : context_.sites.getLineSite(site.location.file, site.location.line);
    };
    const Index site = getSite(fault.site), otherSite = fault.otherSite ? getSite(*fault.otherSite) : -1;
    const Allocation* allocation =
        fault.object && fault.object->allocationIndex >= 0 ? allocations_[fault.object->allocationIndex] : nullptr;
    if (context_.stickyError == 0) context_.stickyError = getStickyError(fault.kind);
    if (allocation != nullptr && fault.kind == FaultKind::freedMemory)
      return context_.reportFault(makeUseAfterFreeFault(context_, *allocation));
    if (allocation != nullptr && fault.kind == FaultKind::uninitializedMemory) {
      ProgramFault read = makeUninitializedReadFault(context_, *allocation, fault.offset, launch_.name + " reads");
      read.sites.insert(read.sites.begin(), otherSite);
      return context_.reportFault(std::move(read), false);
    }
    if (const std::string name = findHostArgument(fault); !name.empty())
      return context_.reportFault({Verdict::undefined,
                                   FindingKind::memorySpace,
                                   fmt::format("{} is given {}, which is not in device memory, and accesses it on {}.",
                                               launch_.name, name, context_.formatSite(site)),
                                   {site}});
    ResolvedCase resolved;
    if (site >= 0) resolved.source.kernel = context_.run.files[context_.run.sites[site].file].text;
    for (const Allocation* operand : allocations_) resolved.names.push_back(context_.getName(*operand));
    resolved.program.steps = {{launch_}};
    const Finding finding = makeLaunchFaultFinding(resolved, {fault, 0});
    context_.reportFault({Verdict::undefined, finding.kind, formatMessage(finding), {site, otherSite}}, false);
  }

  /// The pointer argument outside all allocations that the fault's address is near, if there is one.
  std::string findHostArgument(const simulator::Fault& fault) const {
    constexpr Address maxDistance = Address{1} << 32;
    for (const auto& [index, argument] : std::views::enumerate(context_.step.arguments))
      if (argument.buffer < 0 && argument.bytes.size() == sizeof(Address) && fault.kind != FaultKind::nullPointer &&
          static_cast<Address>(argument.value) >= mappedEnd && fault.site.access &&
          (!fault.object || static_cast<Address>(std::abs(fault.offset)) > maxDistance))
        return context_.getArgumentName(static_cast<int>(index), fmt::format("argument {}", index + 1));
    return "";
  }

  RunContext& context_;
  const DeviceSymbol& kernel_;
  DeviceUnit& unit_;
  Launch launch_;
  std::vector<Allocation*> allocations_;  ///< In the order that the simulator gets them.
};

void setKernelAttribute(RunContext& context) {
  constexpr Index maxDynamicSharedAttribute = 8, maxOptInBytes = 227 * 1024;
  DeviceSymbol& kernel = getKernelArgument(context);
  if (context.getInteger(1) != maxDynamicSharedAttribute) return;
  if (context.getArgument(2) > maxOptInBytes)
    rejectCall(cuda::invalidValue, FindingKind::launch,
               fmt::format("no GPU has {} of shared memory for a block.", formatCount(context.getInteger(2), "byte")));
  kernel.maxDynamicSharedBytes = context.getInteger(2);
}

}  // namespace

std::vector<ApiFunction> listKernelFunctions() {
  return {{"blascopeLaunchKernel(const void* kernel, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX, "
           "unsigned blockY, unsigned blockZ, void** arguments, size_t sharedBytes, cudaStream_t stream)",
           [](RunContext& context) { KernelLaunch(context).run(); }, capture::RunStep::Action::launch},
          {"cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value)", setKernelAttribute}};
}

}  // namespace blascope::program

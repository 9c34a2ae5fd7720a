#include "engine/frontend/program/runtime/run_context.h"

#include <algorithm>
#include <ranges>

#include "engine/frontend/program/runtime/memory_faults.h"

namespace blascope::program {
namespace {

constexpr Address handleSpacing = 256;

struct ResourceNames {
  std::string_view noun, creator;
};
constexpr std::array<ResourceNames, 4> resourceNames{{{"stream", "cudaStreamCreate"},
                                                      {"event", "cudaEventCreate"},
                                                      {"handle", "cublasCreate"},
                                                      {"handle", "cublasLtCreate"}}};

}  // namespace

void rejectCall(int code, FindingKind kind, std::string reason, std::vector<Index> causeSites) {
  throw CallFailure{code, {Verdict::rejected, kind, std::move(reason), std::move(causeSites)}};
}

RunContext::RunContext(RunEnvironment runEnvironment)
    : environment(std::move(runEnvironment)),
      writer(environment.maxDiskBytes),
      sites(run, environment.findPosition),
      results(environment.hostMemory, memory, writer, environment.control) {}

std::string RunContext::getArgumentName(int index, std::string_view fallback) const {
  const std::string name = findVariableName(getArgumentText(run, step, index));
  return name.empty() ? std::string(fallback) : name;
}

void RunContext::storeOutputBytes(int index, std::span<const std::byte> bytes) {
  if (environment.hostMemory.writeBytes(getArgument(index), bytes)) return;
  const std::string name = getArgumentName(index, fmt::format("argument {}", index + 1));
  if (getArgument(index) == 0) rejectCall(cuda::invalidValue, FindingKind::memorySpace, name + " is a null pointer.");
  throw CallFailure{
      cuda::invalidValue,
      {Verdict::undefined, FindingKind::memorySpace,
       fmt::format("{} stores its result through {}, which does not point to host memory. Is an & missing?", step.name,
                   name)}};
}

std::string RunContext::readString(Address address) {
  constexpr std::size_t maxLength = 1 << 16, chunkSize = 256;
  std::string text;
  while (!text.contains('\0') && text.size() < maxLength) {
    std::string chunk(chunkSize - (address + text.size()) % chunkSize, '\0');  // A chunk never crosses a page.
    environment.hostMemory.readBytes(address + text.size(), std::as_writable_bytes(std::span(chunk)));
    text += chunk;
  }
  return text.substr(0, text.find('\0'));
}

Allocation& RunContext::addAllocation(Space space, Index size, std::string name, Address symbolAddress) {
  bool hasSharedName = name.empty();
  for (Allocation* other :
       memory.getLiveAllocations() | std::views::values | std::views::reverse | std::views::take(64))
    if (getName(*other) == name) hasSharedName = other->hasSharedName = true;
  Allocation& allocation = memory.allocate(space, size, symbolAddress);
  allocation.hasSharedName = hasSharedName;
  std::optional<ElementType> type;
  if (const capture::RunSite* site = step.site < 0 ? nullptr : &run.sites[step.site])
    type = sites.findDeclaredType(site->file, name, static_cast<int>(site->line));
  run.buffers.push_back({name.empty() ? fmt::format("buffer{}", allocation.index + 1) : std::move(name), space,
                         static_cast<Index>(allocation.address), size, step.site,
                         type ? std::string(blascope::getName(*type)) : ""});
  return allocation;
}

void RunContext::describeFromUse(Allocation& allocation, int argumentIndex, std::optional<ElementType> type) {
  capture::RunBuffer& buffer = getBuffer(allocation);
  if (buffer.type.empty() && type) buffer.type = blascope::getName(*type);
  if (!std::exchange(allocation.hasSharedName, false)) return;
  const std::string name = getArgumentName(argumentIndex, "");
  if (!name.empty() && std::ranges::none_of(std::views::values(memory.getLiveAllocations()),
                                            [&](const Allocation* other) { return getName(*other) == name; }))
    buffer.name = name;
}

Address RunContext::addResource(Resource resource) {
  resource.creationSite = step.site;
  resources_.push_back(std::move(resource));
  return handleBase + (resources_.size() - 1) * handleSpacing;
}

Resource* RunContext::findResource(std::uint64_t handle) {
  const std::uint64_t index = (handle - handleBase) / handleSpacing;
  return index < resources_.size() ? &resources_[index] : nullptr;
}

Resource& RunContext::getResource(Resource::Kind kind, std::uint64_t handle, int argumentIndex) {
  const auto [noun, creator] = resourceNames.at(std::to_underlying(kind));
  Resource* resource = findResource(handle);
  if (resource != nullptr && resource->kind != kind) resource = nullptr;
  if (resource != nullptr && !resource->destructionSite) return *resource;
  const std::string name = argumentIndex < 0 ? "" : getArgumentName(argumentIndex, "");
  const std::string subject = name.empty() ? fmt::format("its {}", noun) : fmt::format("the {} `{}`", noun, name);
  ProgramFault fault{.kind = FindingKind::lifetime, .subject = std::max<Address>(handle, 1)};
  if (resource == nullptr) {
    fault.message = fmt::format("{} uses {}, which was never created: call {} first.", step.name, subject, creator);
  } else {
    fault.message = fmt::format("{} uses {}, which was destroyed on {}.", step.name, subject,
                                formatSite(*resource->destructionSite));
    fault.sites = {*resource->destructionSite, resource->creationSite};
  }
  throw CallFailure{kind >= Resource::Kind::blasHandle ? blas::notInitialized : cuda::invalidHandle, std::move(fault)};
}

const StreamOrder::Clock& RunContext::enterStream(std::uint64_t handle, int argumentIndex) {
  constexpr std::uint64_t perThreadHandle = 2;
  if (handle == perThreadHandle && !perThreadStream_) perThreadStream_ = streams.addStream(true);
  step.stream = handle < perThreadHandle    ? StreamOrder::defaultStream
                : handle == perThreadHandle ? *perThreadStream_
                                            : getResource(Resource::Kind::stream, handle, argumentIndex).stream;
  return streams.enqueueOperation(step.stream);
}

void RunContext::beginStep(std::string name, Index site) {
  step = {.name = std::move(name), .site = site, .verdict = std::string(blascope::getName(Verdict::consistent))};
  arguments.assign_range(request.arguments);
  stepCause_.reset();
}

void RunContext::reportFault(ProgramFault fault, bool startsAtStep) {
  fault.sites.insert(startsAtStep ? fault.sites.begin() : fault.sites.end(), step.site);
  const std::size_t cause = faults.addFault(fault, getStepIndex());
  if (!hasStepFault()) step.verdict = blascope::getName(fault.verdict);
  if (!stepCause_) stepCause_ = cause;
}

void RunContext::refreshMappedMemory(Allocation& allocation) {
  if (!allocation.isMapped()) return;
  if (!allocation.isFullyInitialized()) allocation.scanForPoison({0, allocation.size});
  capture::Snapshot snapshot = writer.storeSnapshot(allocation.getBytes(), true);
  if (std::exchange(allocation.snapshot, snapshot) != snapshot) allocation.lastCopy.reset();
}

void RunContext::checkRaces(const AllocationEffect& effect) {
  const Allocation& allocation = *effect.allocation;
  if (allocation.space == Space::symbol) return;  // The simulator does not report which ones a kernel uses.
  for (const bool isWrite : {false, true}) {
    StreamOrder::PendingAccess access{
        step.stream, 0, step.site, step.name, isWrite ? effect.written : effect.read, isWrite, effect.isAtomic};
    if (access.footprint.empty()) continue;
    if (const auto* earlier = streams.findRace(allocation.index, access))
      reportFault(makeRaceFault(*this, allocation, access, *earlier));
    streams.addAccess(allocation.index, std::move(access));
  }
}

void RunContext::applyEffect(const AllocationEffect& effect, const capture::Snapshot& knownContents) {
  Allocation& allocation = *effect.allocation;
  checkRaces(effect);
  if (!effect.read.empty() && !stepCause_) stepCause_ = faults.findCause(allocation.address);
  capture::BufferAccess access{allocation.index,        !effect.read.empty(),
                               !effect.written.empty(), effect.written.covers({0, allocation.size}),
                               allocation.lastWriter,   allocation.snapshot};
  allocation.isUsedByDevice = true;
  if (access.isWritten) {
    // A launch has updated the initialized bytes itself, and a call can only add to them.
    const bool isMaskCurrent = !knownContents.empty()                          ? knownContents == access.before
                               : step.action == capture::RunStep::Action::call ? allocation.isFullyInitialized()
                                                                               : step.isComputation();
    if (!isMaskCurrent) allocation.scanForPoison(effect.written.extent);
    allocation.snapshot = !knownContents.empty() ? knownContents
                                                 : writer.storeSnapshot(allocation.getBytes(), !step.isComputation(),
                                                                        allocation.snapshot, effect.written.extent);
    allocation.lastWriter = getStepIndex();
    allocation.lastCopy.reset();
    if (step.isComputation()) allocation.holdsResult = true;
    if (step.isComputation() && allocation.isMapped()) results.addMappedResult(allocation, getStepIndex(), step.site);
  }
  access.after = allocation.snapshot;
  step.accesses.push_back(std::move(access));
}

bool RunContext::replayStep(const std::string& key) {
  const StepCache::Entry* entry = cache_.findEntry(key);
  if (entry == nullptr) return false;
  for (const auto& [effect, access] : std::views::zip(entry->effects, entry->accesses)) {
    writer.restoreSnapshot(access.after, effect.allocation->snapshot, effect.allocation->getBytes());
    applyEffect(effect, access.after);
  }
  return true;
}

void RunContext::applyComputation(const std::vector<AllocationEffect>& effects, const std::string& key) {
  for (const AllocationEffect& effect : effects) checkForShortCopy(*this, *effect.allocation, effect.read);
  for (const AllocationEffect& effect : effects) applyEffect(effect);
  if (!key.empty() && !hasStepFault()) cache_.addEntry(key, {effects, step.accesses});
}

void RunContext::endStep() {
  for (const capture::BufferAccess& access : step.accesses)
    if (access.isWritten && (stepCause_ || access.isOverwritten))
      faults.setCause(memory.getAllocation(access.buffer).address, stepCause_);
  // A step that failed leaves its outputs uninitialized.
  if (stepCause_ && step.accesses.empty())
    for (const std::uint64_t argument : arguments)
      if (Allocation* allocation = memory.findContaining(argument); allocation && !allocation->isFullyInitialized())
        faults.setCause(allocation->address, stepCause_);
  if (step.action == capture::RunStep::Action::other && !hasStepFault()) return;
  if (run.stepCount++ < maxRecordedStepCount) steps.push_back(std::move(step));
}

}  // namespace blascope::program

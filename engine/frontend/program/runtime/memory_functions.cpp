#include "engine/core/base/text.h"
#include "engine/frontend/program/runtime/api_functions.h"
#include "engine/frontend/program/runtime/memory_faults.h"

namespace blascope::program {
namespace {

constexpr Index pageBytes = 4096;

/// Sets the pointer of argument 0.
void allocateMemory(RunContext& context, Space space, std::uint64_t size) {
  constexpr Index maxGpuBytes = Index{256} << 30, maxAllocationCount = 1'000'000, uncheckedBytes = Index{64} << 20;
  context.storeOutput(0, Address{0});
  if (size == 0) return;
  const std::string name = context.getArgumentName(0, "");
  if (size > maxGpuBytes)
    rejectCall(cuda::memoryAllocation, FindingKind::overflow,
               static_cast<Index>(size) < 0
                   ? fmt::format("its size is {}. Has an int overflowed?", formatInteger(static_cast<Index>(size)))
                   : fmt::format("no GPU has {}.", formatByteSize(static_cast<double>(size))));
  const auto byteCount = static_cast<Index>(size);
  if ((byteCount + context.memory.getLiveBytes() > uncheckedBytes && byteCount > getUsableMemory() / 2) ||
      context.memory.getAllocationCount() >= maxAllocationCount)
    throw DeviceError("{}: {} of {} for {} exceeds what this machine can simulate; lower {}",
                      formatSite(context.run, context.step.site, -1), context.step.name,
                      formatByteSize(static_cast<double>(size)), name,
                      getArgumentText(context.run, context.step.site, 1));
  const Allocation& allocation = context.addAllocation(space, byteCount, name);
  context.storeOutput(0, allocation.address);
  context.step.description =
      fmt::format("{} for {}", formatByteSize(static_cast<double>(size)), context.getName(allocation));
  context.step.accesses.push_back({allocation.index});
  if (allocation.isMapped())
    context.reply = {0, allocation.address, static_cast<Address>(roundUp(byteCount, pageBytes)),
                     allocation.bytes->getRegion().sharedOffset};
}

template <Space MemorySpace>
void allocateArray(RunContext& context) {
  allocateMemory(context, MemorySpace, context.getArgument(1));
}

void allocatePitched(RunContext& context) {
  constexpr std::uint64_t pitchAlignment = 512, maxExtent = std::uint64_t{1} << 31;
  const std::uint64_t width = std::min(context.getArgument(2), 8 * maxExtent - 1),
                      pitch = (width + pitchAlignment - 1) / pitchAlignment * pitchAlignment;
  context.storeOutput(1, pitch);
  allocateMemory(context, Space::device, pitch * std::min(context.getArgument(3), maxExtent / 8));
}

/// The source text does not show the type of an allocation in a template. Argument 1 ends in "[T = float]".
void setElementType(RunContext& context) {
  Address address = 0;
  context.environment.hostMemory.readBytes(context.getArgument(0), std::as_writable_bytes(std::span(&address, 1)));
  const Allocation* allocation = context.memory.findContaining(address);
  if (allocation == nullptr) return;
  const std::string signature = context.readString(context.getArgument(1));
  const std::size_t begin = signature.rfind("= ") + 2;
  if (const auto type = findElementTypeByCName(
          std::string_view(signature).substr(std::min(begin, signature.size()), signature.size() - begin - 1)))
    context.getBuffer(*allocation).type = getName(*type);
}

/// The allocation that argument 0 is the start of. Throws CallFailure.
Allocation& getAllocationToRelease(RunContext& context, bool isPinned) {
  Allocation* allocation = context.memory.findNearest(context.getArgument(0));
  const std::string name = context.getArgumentName(0, "the pointer");
  if (allocation == nullptr)
    rejectCall(
        cuda::invalidValue, FindingKind::lifetime,
        name + (context.request.arrays[0].size > 0 ? " is an ordinary host array." : " was never allocated by CUDA."));
  const Index allocationSite = context.getBuffer(*allocation).site;
  if (!allocation->bytes)
    rejectCall(cuda::invalidValue, FindingKind::lifetime,
               fmt::format("{} was already freed on {}.", name, context.formatSite(allocation->releaseSite)),
               {allocation->releaseSite});
  if (const Index offset = allocation->getOffset(context.getArgument(0)); offset != 0)
    rejectCall(cuda::invalidValue, FindingKind::offset,
               fmt::format("{} is {} from the start of its allocation.", name, formatCount(offset, "byte")),
               {allocationSite});
  if ((allocation->space == Space::pinned) != isPinned || allocation->space == Space::symbol)
    rejectCall(cuda::invalidValue, FindingKind::memorySpace,
               name + (isPinned ? " is not pinned host memory: use cudaFree." : " is not from cudaMalloc."),
               {allocationSite});
  return *allocation;
}

void releaseAllocation(RunContext& context, Allocation& allocation) {
  if (allocation.isMapped()) {
    context.results.handleCheckpoint(allocation.address, {});
    context.reply = {0, allocation.address, static_cast<Address>(roundUp(allocation.size, pageBytes)), -1};
  }
  context.step.description = context.getName(allocation);
  context.step.accesses.push_back(
      {.buffer = allocation.index, .previousWriter = allocation.lastWriter, .before = allocation.snapshot});
  allocation.releaseSite = context.step.site;
  context.faults.setCause(allocation.address, std::nullopt);
  context.memory.release(allocation);
}

template <bool IsPinned>
void freeMemory(RunContext& context) {
  if (context.getArgument(0) == 0) return;
  Allocation& allocation = getAllocationToRelease(context, IsPinned);
  context.streams.synchronizeDevice();
  releaseAllocation(context, allocation);
}

void freeInStream(RunContext& context) {
  context.enterStream(context.getArgument(1), 1);
  if (context.getArgument(0) == 0) return;
  Allocation& allocation = getAllocationToRelease(context, false);
  const StreamOrder::PendingAccess access{context.step.stream,    0,   context.step.site, context.step.name,
                                          {{0, allocation.size}}, true};
  if (const auto* earlier = context.streams.findRace(allocation.index, access))
    context.reportFault(makeRaceFault(context, allocation, access, *earlier));
  releaseAllocation(context, allocation);
}

void getDevicePointer(RunContext& context) {
  if (context.memory.findContaining(context.getArgument(1)) == nullptr)
    throw simulator::UnsupportedError("a device pointer to memory from cudaHostRegister", {});
  context.storeOutput(0, context.getArgument(1));
}

void getPointerAttributes(RunContext& context) {
  struct Attributes {
    int type = 0, device = 0;
    Address devicePointer = 0, hostPointer = 0;
  };
  const Address pointer = context.getArgument(1);
  const Allocation* allocation = context.memory.findContaining(pointer);
  constexpr std::array memoryTypes{2, 3, 1, 2};  // By Space.
  context.storeOutput(0, allocation == nullptr ? Attributes{0, -2, 0, pointer}
                                               : Attributes{memoryTypes.at(std::to_underlying(allocation->space)), 0,
                                                            pointer, allocation->isMapped() ? pointer : 0});
}

}  // namespace

std::vector<ApiFunction> listMemoryFunctions() {
  using enum capture::RunStep::Action;
  return {
      {"cudaMalloc(void** pointer, size_t size)", allocateArray<Space::device>, allocation},
      {"blascopeSetElementType(const void* pointerAddress, const char* signature)", setElementType},
      {"cudaMallocAsync(void** pointer, size_t size, cudaStream_t stream)",
       [](RunContext& context) {
         context.enterStream(context.getArgument(2), 2);
         allocateArray<Space::device>(context);
       },
       allocation},
      {"cudaMallocManaged(void** pointer, size_t size, unsigned flags = 1)", allocateArray<Space::managed>, allocation},
      {"cudaMallocHost(void** pointer, size_t size)", allocateArray<Space::pinned>, allocation},
      {"cudaHostAlloc(void** pointer, size_t size, unsigned flags)", allocateArray<Space::pinned>, allocation},
      {"cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height)", allocatePitched, allocation},
      {"cudaFree(void* pointer)", freeMemory<false>, release},
      {"cudaFreeHost(void* pointer)", freeMemory<true>, release},
      {"cudaFreeAsync(void* pointer, cudaStream_t stream)", freeInStream, release},
      {"cudaHostGetDevicePointer(void** pointer, void* host, unsigned flags)", getDevicePointer},
      {"cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer)", getPointerAttributes},
      {"cudaHostRegister(void* pointer, size_t size, unsigned flags)"},
      {"cudaHostUnregister(void* pointer)"},
      {"cudaMemPrefetchAsync(const void* pointer, size_t size, int device, cudaStream_t stream = 0)"},
      {"cudaMemAdvise(const void* pointer, size_t size, cudaMemoryAdvise advice, int device)"},
      {"cudaStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t size = 0, unsigned flags = 4)"},
  };
}

}  // namespace blascope::program

#include <ranges>

#include "engine/frontend/program/runtime/api_functions.h"

namespace blascope::program {
namespace {

/// A member of cudaDeviceProp, and the cudaDeviceAttr that has its value. Each element is an int, unless `isSize`.
struct DeviceProperty {
  std::string_view member;
  std::vector<Index> values;
  std::vector<std::string_view> attributes;  ///< Without "cudaDevAttr"; one for each value, or none.
  bool isSize = false;
};

constexpr Index deviceMemoryBytes = Index{16} << 30, deviceNameLength = 256;

/// Those of a GPU of compute capability 8.0, which kernels are compiled for.
const std::vector<DeviceProperty>& getDeviceProperties() {
  static const std::vector<DeviceProperty> properties{
      {"totalGlobalMem", {deviceMemoryBytes}, {}, true},
      {"sharedMemPerBlock", {48 << 10}, {"MaxSharedMemoryPerBlock"}, true},
      {"sharedMemPerBlockOptin", {163 << 10}, {"MaxSharedMemoryPerBlockOptin"}, true},
      {"sharedMemPerMultiprocessor", {164 << 10}, {"MaxSharedMemoryPerMultiprocessor"}, true},
      {"totalConstMem", {64 << 10}, {"TotalConstantMemory"}, true},
      {"memPitch", {2'147'483'647}, {"MaxPitch"}, true},
      {"textureAlignment", {512}, {"TextureAlignment"}, true},
      {"texturePitchAlignment", {32}, {"TexturePitchAlignment"}, true},
      {"surfaceAlignment", {512}, {"SurfaceAlignment"}, true},
      {"reservedSharedMemPerBlock", {1 << 10}, {"ReservedSharedMemoryPerBlock"}, true},
      {"major", {8}, {"ComputeCapabilityMajor"}},
      {"minor", {0}, {"ComputeCapabilityMinor"}},
      {"multiProcessorCount", {8}, {"MultiProcessorCount"}},
      {"warpSize", {32}, {"WarpSize"}},
      {"regsPerBlock", {65'536}, {"MaxRegistersPerBlock"}},
      {"regsPerMultiprocessor", {65'536}, {"MaxRegistersPerMultiprocessor"}},
      {"maxThreadsPerBlock", {1024}, {"MaxThreadsPerBlock"}},
      {"maxThreadsPerMultiProcessor", {2048}, {"MaxThreadsPerMultiProcessor"}},
      {"maxBlocksPerMultiProcessor", {32}, {"MaxBlocksPerMultiprocessor"}},
      {"maxThreadsDim", {1024, 1024, 64}, {"MaxBlockDimX", "MaxBlockDimY", "MaxBlockDimZ"}},
      {"maxGridSize", {2'147'483'647, 65'535, 65'535}, {"MaxGridDimX", "MaxGridDimY", "MaxGridDimZ"}},
      {"clockRate", {1'000'000}, {"ClockRate"}},
      {"memoryClockRate", {1'000'000}, {"MemoryClockRate"}},
      {"memoryBusWidth", {256}, {"GlobalMemoryBusWidth"}},
      {"l2CacheSize", {4 << 20}, {"L2CacheSize"}},
      {"computeMode", {0}, {"ComputeMode"}},
      {"kernelExecTimeoutEnabled", {0}, {"KernelExecTimeout"}},
      {"integrated", {0}, {"Integrated"}},
      {"ECCEnabled", {0}, {"EccEnabled"}},
      {"pciBusID", {0}, {"PciBusId"}},
      {"pciDeviceID", {0}, {"PciDeviceId"}},
      {"pciDomainID", {0}, {"PciDomainId"}},
      {"deviceOverlap", {1}, {"GpuOverlap"}},
      {"asyncEngineCount", {2}, {"AsyncEngineCount"}},
      {"concurrentKernels", {1}, {"ConcurrentKernels"}},
      {"canMapHostMemory", {1}, {"CanMapHostMemory"}},
      {"unifiedAddressing", {1}, {"UnifiedAddressing"}},
      {"managedMemory", {1}, {"ManagedMemory"}},
      {"concurrentManagedAccess", {1}, {"ConcurrentManagedAccess"}},
      {"pageableMemoryAccess", {0}, {"PageableMemoryAccess"}},
      {"streamPrioritiesSupported", {1}, {"StreamPrioritiesSupported"}},
      {"memoryPoolsSupported", {1}, {"MemoryPoolsSupported"}},
      {"cooperativeLaunch", {0}, {"CooperativeLaunch"}},
      {"cooperativeMultiDeviceLaunch", {0}, {"CooperativeMultiDeviceLaunch"}},
      {"clusterLaunch", {0}, {"ClusterLaunch"}},
      {"computePreemptionSupported", {0}, {"ComputePreemptionSupported"}},
      {"globalL1CacheSupported", {1}, {"GlobalL1CacheSupported"}},
      {"localL1CacheSupported", {1}, {"LocalL1CacheSupported"}},
      {"isMultiGpuBoard", {0}, {"IsMultiGpuBoard"}},
      {"tccDriver", {0}, {"TccDriver"}},
      // Textures are not simulated.
      {"maxTexture1D", {0}, {"MaxTexture1DWidth"}},
      {"maxTexture2D", {0, 0}, {"MaxTexture2DWidth", "MaxTexture2DHeight"}},
      {"maxTexture3D", {0, 0, 0}, {"MaxTexture3DWidth", "MaxTexture3DHeight", "MaxTexture3DDepth"}},
      {"maxTexture1DLayered", {0, 0}, {}},
      {"maxTexture2DLayered", {0, 0, 0}, {}},
  };
  return properties;
}

void requireDevice(const RunContext& context, int index) {
  if (context.getInteger(index) != 0)
    rejectCall(cuda::invalidDevice, FindingKind::routine,
               fmt::format("it names device {}, and only device 0 is simulated.", context.getInteger(index)));
}

/// The members of size_t come first, so the struct has no padding between them.
void getProperties(RunContext& context) {
  requireDevice(context, 1);
  const DeviceInfo& device = context.environment.device.getInfo();
  std::string bytes = device.isGpu ? device.name : "Blascope CPU model";
  bytes.resize(deviceNameLength - 1);
  bytes += '\0';
  for (const DeviceProperty& property : getDeviceProperties())
    for (const Index value : property.values)
      bytes.append(reinterpret_cast<const char*>(&value), property.isSize ? sizeof(Index) : sizeof(int));
  context.storeOutputBytes(0, std::as_bytes(std::span(bytes)));
}

void getAttribute(RunContext& context) {
  requireDevice(context, 2);
  Index number = 0;
  for (const DeviceProperty& property : getDeviceProperties())
    for (std::size_t i = 0; i < property.attributes.size(); ++i)
      if (++number == context.getInteger(1)) return context.storeOutput(0, static_cast<int>(property.values[i]));
  rejectCall(cuda::invalidValue, FindingKind::routine, "its attribute is not a cudaDeviceAttr.");
}

void resetDevice(RunContext& context) {
  context.streams.synchronizeDevice();
  context.flushKernelOutput();
  context.lastError = context.stickyError = 0;
  // The program may still read its managed and pinned memory by mistake, which is left mapped.
  for (Allocation* allocation : std::vector(std::from_range, std::views::values(context.memory.getLiveAllocations())))
    if (allocation->space == Space::device) {
      allocation->releaseSite = context.step.site;
      context.memory.release(*allocation);
    }
}

template <int Value>
void storeConstant(RunContext& context) {
  context.storeOutput(0, Value);
}

}  // namespace

std::string formatDeviceTypes() {
  std::string members, attributes;
  for (const DeviceProperty& property : getDeviceProperties()) {
    members += fmt::format("{} {}{}; ", property.isSize ? "size_t" : "int", property.member,
                           property.values.size() > 1 ? fmt::format("[{}]", property.values.size()) : "");
    for (const std::string_view attribute : property.attributes)
      attributes += fmt::format(", cudaDevAttr{}", attribute);
  }
  return fmt::format(
      "typedef struct cudaDeviceProp {{ char name[{}]; {}}} cudaDeviceProp;\n"
      "typedef enum cudaDeviceAttr {{ blascopeNoAttribute{} }} cudaDeviceAttr;\n",
      deviceNameLength, members, attributes);
}

std::vector<ApiFunction> listDeviceFunctions() {
  constexpr int cudaVersion = 13'000;
  return {
      {"cudaGetLastError()",
       [](RunContext& context) { context.reply.result = std::exchange(context.lastError, context.stickyError); }},
      {"cudaPeekAtLastError()", [](RunContext& context) { context.reply.result = context.lastError; }},
      {"cudaGetDeviceCount(int* count)", storeConstant<1>},
      {"cudaGetDevice(int* device)", storeConstant<0>},
      {"cudaChooseDevice(int* device, const cudaDeviceProp* properties)", storeConstant<0>},
      {"cudaDeviceCanAccessPeer(int* canAccess, int device, int peer)", storeConstant<0>},
      {"cudaSetDevice(int device)", [](RunContext& context) { requireDevice(context, 0); }},
      {"cudaGetDeviceProperties(cudaDeviceProp* properties, int device)", getProperties},
      {"cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device)", getAttribute},
      {"cudaDriverGetVersion(int* version)", storeConstant<cudaVersion>},
      {"cudaRuntimeGetVersion(int* version)", storeConstant<cudaVersion>},
      {"cudaMemGetInfo(size_t* freeBytes, size_t* totalBytes)",
       [](RunContext& context) {
         context.storeOutput(0, std::max<Index>(0, deviceMemoryBytes - context.memory.getLiveBytes()));
         context.storeOutput(1, deviceMemoryBytes);
       }},
      {"cudaDeviceGetStreamPriorityRange(int* least, int* greatest)",
       [](RunContext& context) {
         for (const int index : {0, 1})
           if (context.getArgument(index) != 0) context.storeOutput(index, -5 * index);
       }},
      {"cudaDeviceReset()", resetDevice},
      {"cudaThreadExit()", resetDevice},
      {"cudaSetDeviceFlags(unsigned flags)"},
      {"cudaDeviceSetLimit(cudaLimit limit, size_t value)"},
      {"cudaDeviceSetCacheConfig(cudaFuncCache preference)"},
      {"cudaDeviceSetSharedMemConfig(cudaSharedMemConfig configuration)"},
      {"cudaProfilerStart()"},
      {"cudaProfilerStop()"},
  };
}

}  // namespace blascope::program

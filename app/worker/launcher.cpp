#include "app/worker/launcher.h"

#include <unistd.h>

#include "app/worker/cuda_check.h"
#include "engine/core/base/stopwatch.h"
#include "engine/core/base/text.h"
#include "engine/model/kernel/ptx.h"

namespace blascope {
namespace {

constexpr recorder::U64 recordingTimeoutNs = 2'000'000'000;

CUresult launchKernel(CUfunction function, const Launch& launch, void** arguments) {
  static const auto driverLaunch = BLASCOPE_DRIVER(cuLaunchKernel);
  return driverLaunch(function, launch.grid[0], launch.grid[1], launch.grid[2], launch.block[0], launch.block[1],
                      launch.block[2], launch.sharedBytes, nullptr, arguments, nullptr);
}

CUfunction getKernelFunction(CUmodule module, const std::string& symbol) {
  CUfunction function = nullptr;
  if (const CUresult error = BLASCOPE_DRIVER(cuModuleGetFunction)(&function, module, symbol.c_str()))
    throw DeviceError("cannot find the kernel {}: {}", symbol, formatDriverError(error));
  return function;
}

void copyToSymbol(CUdeviceptr target, const void* source, std::size_t size) {
  requireSuccess(cudaMemcpyAsync(reinterpret_cast<void*>(target), source, size, cudaMemcpyHostToDevice),
                 "set up the recorder");
}

}  // namespace

SharedMemoryFiller::SharedMemoryFiller(KernelModules& modules) : launch_{.name = "fill", .block = {1024, 1, 1}} {
  KernelModule& module = modules.getModule(R"(
      extern "C" __global__ void fill(unsigned word, unsigned count) {
        extern __shared__ volatile unsigned words[];
        for (unsigned i = threadIdx.x; i < count; i += blockDim.x) words[i] = word;
      })",
                                           {launch_});
  function_ = getKernelFunction(module.getUninstrumentedModule(), launch_.name);
  // Each block takes all of a multiprocessor's shared memory, so every multiprocessor gets a block.
  const int bytes = getDeviceAttribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  BLASCOPE_DRIVER(cuFuncSetAttribute)(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes);
  launch_.sharedBytes = bytes;
  launch_.grid[0] = Index{2} * getDeviceAttribute(cudaDevAttrMultiProcessorCount);
}

void SharedMemoryFiller::enqueueFill(std::byte value) const {
  unsigned word = std::to_integer<unsigned>(value) * 0x01010101U;
  auto wordCount = static_cast<unsigned>(launch_.sharedBytes / sizeof word);
  std::array<void*, 2> arguments{&word, &wordCount};
  launchKernel(function_, launch_, arguments.data());
}

Launcher::Launcher(KernelModules& modules, const RunRequest& request, std::span<std::byte* const> bases)
    : request_(request), kernelRequest_(request.kernel), launches_(listActions<Launch>(request.steps)) {
  if (launches_.empty()) return;
  KernelModule& module = modules.getModule(kernelRequest_.source, launches_);
  report_ = module.getCompiledKernels().report;
  for (const auto& [name, symbol] : module.getCompiledKernels().symbols) {
    int bytes = 0;
    BLASCOPE_DRIVER(cuFuncGetAttribute)(&bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                                        getKernelFunction(module.getUninstrumentedModule(), symbol));
    report_.staticSharedBytes[name] = bytes;
  }
  canRun_ = module.getUninstrumentedModule() != nullptr && !kernelRequest_.compileOnly;
  if (canRun_) module.resetVariables();
  CUmodule instrumentedModule = nullptr;
  if (canRun_ && kernelRequest_.log >= 0) {
    Index threadsPerBlock = 1;
    for (const Launch& launch : launches_)
      if (findLaunchConfigError(launch).empty()) threadsPerBlock = std::max(threadsPerBlock, getVolume(launch.block));
    instrumentedModule =
        module.getInstrumentedModule(modules.getRecorderCode(), threadsPerBlock, report_.recordingError);
    canRun_ = instrumentedModule != nullptr;
  }
  if (!canRun_) return;
  for (const Launch& launch : launches_)
    boundLaunches_.push_back(bindLaunch(launch, module, instrumentedModule, bases));
  // The fill kernel must not run during timing or under compute-sanitizer, which runs with no timeout.
  if (report_.traits.usesSharedMemory && request.sampling.maxMilliseconds == 0 && kernelRequest_.timeoutSeconds > 0)
    sharedFiller_.emplace(modules);
  if (instrumentedModule != nullptr) startRecording(instrumentedModule, module.getCompiledKernels().ptx, bases);
}

Launcher::BoundLaunch Launcher::bindLaunch(const Launch& launch, const KernelModule& module,
                                           CUmodule instrumentedModule, std::span<std::byte* const> bases) const {
  const std::string& symbol = module.getCompiledKernels().symbols.at(launch.name);
  BoundLaunch boundLaunch{.function = getKernelFunction(module.getUninstrumentedModule(), symbol),
                          .launchError = findLaunchConfigError(launch)};
  try {
    boundLaunch.arguments = packArguments(launch, report_.getSignature(launch.name), bases);
  } catch (const InputError& error) {
    throw DeviceError("{}", error.what());
  }
  for (ArgumentBytes& argument : boundLaunch.arguments) boundLaunch.addresses.push_back(argument.data());

  int maxThreads = 0;
  BLASCOPE_DRIVER(cuFuncGetAttribute)(&maxThreads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, boundLaunch.function);
  if (boundLaunch.launchError.empty() && getVolume(launch.block) > maxThreads)
    boundLaunch.launchError = fmt::format("a block of {} is more than the {} that its registers or launch bounds allow",
                                          formatDim(launch.block), formatCount(maxThreads, "thread"));
  if (instrumentedModule != nullptr) boundLaunch.function = getKernelFunction(instrumentedModule, symbol);
  int maxSharedBytes = 0;
  BLASCOPE_DRIVER(cuFuncGetAttribute)
  (&maxSharedBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, boundLaunch.function);
  const auto requestedBytes = static_cast<int>(std::min<Index>(launch.sharedBytes, 1 << 30));
  if (requestedBytes > maxSharedBytes &&
      BLASCOPE_DRIVER(cuFuncSetAttribute)(boundLaunch.function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                          requestedBytes) != CUDA_SUCCESS)
    boundLaunch.launchError =
        fmt::format("this GPU cannot give a block {} of shared memory", formatCount(launch.sharedBytes, "byte"));
  return boundLaunch;
}

void Launcher::startRecording(CUmodule module, const std::string& ptx, std::span<std::byte* const> bases) {
  for (std::size_t i = 0; i < bases.size(); ++i)
    deviceBuffers_.push_back({bases[i], request_.buffers[i].size, request_.buffers[i].memory == MemorySpace::host});
  const auto recorder = std::make_unique<recorder::Recorder>();
  describeRegions(kernelRequest_, report_.traits, deviceBuffers_, *recorder);
  const auto getGlobal = BLASCOPE_DRIVER(cuModuleGetGlobal);
  for (const std::string& variable : parsePtx(ptx).variables) {  // Accesses to the kernel's variables are in bounds.
    CUdeviceptr address = 0;
    std::size_t size = 0;
    if (recorder->regionCount < recorder::maxRegionCount &&
        getGlobal(&address, &size, module, variable.c_str()) == CUDA_SUCCESS)
      recorder->regions[recorder->regionCount++] = {.base = address, .size = size};
  }
  getGlobal(&recorder_, nullptr, module, "blascopeRecorder");
  copyToSymbol(recorder_, recorder.get(),
               offsetof(recorder::Recorder, regions) + recorder->regionCount * sizeof(recorder::Region));
  clearBuffer(kernelRequest_.log);
  for (const ShadowConfig& shadow : kernelRequest_.shadowConfigs) clearBuffer(shadow.bits), clearBuffer(shadow.writers);
  startFunction_ = getKernelFunction(module, "blascopeStart");
}

void Launcher::clearBuffer(int buffer) const {
  if (buffer >= 0)
    requireSuccess(cudaMemsetAsync(deviceBuffers_[buffer].base, 0, deviceBuffers_[buffer].size), "clear a record");
}

void Launcher::enqueueLaunch(recorder::U32 index) {
  if (recorder_ != 0) {
    // After a fault these calls fail too, and the caller detects it.
    cudaMemcpyAsync(reinterpret_cast<void*>(recorder_ + offsetof(recorder::Recorder, launch)), &index, sizeof index,
                    cudaMemcpyHostToDevice);
    for (const ShadowConfig& shadow : kernelRequest_.shadowConfigs)
      if (shadow.shadowCells >= 0)
        cudaMemsetAsync(deviceBuffers_[shadow.shadowCells].base, 0, deviceBuffers_[shadow.shadowCells].size);
    recorder::U64 timeoutNs = recordingTimeoutNs;
    void* argument = &timeoutNs;
    if (index == 0) launchKernel(startFunction_, {}, &argument);
  }
  if (sharedFiller_) sharedFiller_->enqueueFill(request_.uninitializedByte);
  BoundLaunch& boundLaunch = boundLaunches_[index];
  if (boundLaunch.launchError.empty())
    if (const CUresult error = launchKernel(boundLaunch.function, launches_[index], boundLaunch.addresses.data()))
      boundLaunch.launchError = formatDriverError(error);
  if (boundLaunch.launchError.empty() || report_.failedLaunch >= 0) return;
  report_.failedLaunch = static_cast<int>(index);
  report_.launchError = boundLaunch.launchError;
}

bool Launcher::waitForCompletion() const {
  for (const Stopwatch stopwatch; kernelRequest_.timeoutSeconds > 0 && cudaStreamQuery(nullptr) == cudaErrorNotReady;) {
    if (stopwatch.getElapsedMilliseconds() > 1000 * kernelRequest_.timeoutSeconds) return false;
    if (stopwatch.getElapsedMilliseconds() > 2) usleep(200);
  }
  return true;
}

}  // namespace blascope

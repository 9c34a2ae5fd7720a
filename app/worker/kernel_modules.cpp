#include "app/worker/kernel_modules.h"

#include <algorithm>

#include "app/worker/cuda_check.h"
#include "engine/model/kernel/instrument.h"
#include "engine/model/kernel/ptx.h"
#include "engine/model/kernel/source.h"

namespace blascope {
namespace {

CompileTarget getDeviceTarget() { return selectTarget(getComputeCapability(), getSupportedCapabilities()); }

/// Only the driver has machine code for a GPU that is newer than the toolkit. Both inputs are PTX.
std::expected<std::string, std::string> linkWithDriver(const std::string& instrumentedPtx,
                                                       const std::string& recorderPtx, Index maxRegisters) {
  std::array<char, 300> log{};
  std::array options{CU_JIT_MAX_REGISTERS, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, 3> values{reinterpret_cast<void*>(maxRegisters), log.data(),
                              reinterpret_cast<void*>(log.size() - 1)};
  CUlinkState link = nullptr;
  CUresult error = BLASCOPE_DRIVER(cuLinkCreate)(options.size(), options.data(), values.data(), &link);
  for (std::string ptx : {instrumentedPtx, recorderPtx})
    if (error == CUDA_SUCCESS)
      error =
          BLASCOPE_DRIVER(cuLinkAddData)(link, CU_JIT_INPUT_PTX, ptx.data(), ptx.size() + 1, "", 0, nullptr, nullptr);
  void* image = nullptr;
  std::size_t size = 0;
  if (error == CUDA_SUCCESS) error = BLASCOPE_DRIVER(cuLinkComplete)(link, &image, &size);
  std::string cubin = error == CUDA_SUCCESS ? std::string(static_cast<const char*>(image), size) : "";
  if (link != nullptr) BLASCOPE_DRIVER(cuLinkDestroy)(link);
  if (error == CUDA_SUCCESS) return cubin;
  return std::unexpected(
      fmt::format("the driver rejects the instrumented kernel: {}: {}", formatDriverError(error), log.data()));
}

}  // namespace

KernelModule::KernelModule(CompiledKernels compiled) : compiled_(std::move(compiled)) {
  if (compiled_.image.empty()) return;
  uninstrumented_ = loadModule(compiled_.image);
  hasVariables_ = std::ranges::any_of(parsePtx(compiled_.ptx).variables,
                                      [](const std::string& name) { return !name.contains("blascopeSignature"); });
}

KernelModule::ModulePtr KernelModule::loadModule(const std::string& image) {
  CUmodule module = nullptr;
  if (const CUresult error = BLASCOPE_DRIVER(cuModuleLoadData)(&module, image.data()))
    throw DeviceError("cannot load the kernel: {}", formatDriverError(error));
  return ModulePtr(module);
}

void KernelModule::resetVariables() {
  if (!hasVariables_) return;
  uninstrumented_ = loadModule(compiled_.image);
  if (instrumented_) instrumented_ = loadModule(linkedImage_);
}

CUmodule KernelModule::getInstrumentedModule(const std::string& recorderCode, Index threadsPerBlock,
                                             std::string& errorMessage) {
  constexpr Index registersPerBlock = 65536;
  const Index registerLimit = std::min<Index>(255, registersPerBlock / roundUp(threadsPerBlock, 128) / 8 * 8);
  if (instrumented_ && registerLimit_ <= registerLimit) return instrumented_.get();
  if (compiled_.ptx.contains(" malloc")) return errorMessage = "the kernel allocates memory", nullptr;
  // Linking avoids recompiling the recorder on each edit, which takes longer than compiling a small kernel.
  const std::string ptx = instrumentPtx(compiled_.ptx, compiled_.entries);
  const CompileTarget target = getDeviceTarget();
  auto cubin = target.isPtx ? linkWithDriver(ptx, recorderCode, registerLimit)
                            : linkWithToolkit(ptx, recorderCode, target, registerLimit);
  if (!cubin) return errorMessage = cubin.error(), nullptr;
  linkedImage_ = *std::move(cubin);
  instrumented_ = loadModule(linkedImage_);
  registerLimit_ = registerLimit;
  return instrumented_.get();
}

KernelModule& KernelModules::getModule(const std::string& source, const LaunchList& launches) {
  constexpr std::size_t maxCachedModules = 16;
  const std::string key = makeModuleKey(source, launches);
  const auto match = std::ranges::find_if(modules_, [&](const auto& entry) { return entry.first == key; });
  if (match != modules_.end())
    modules_.splice(modules_.begin(), modules_, match);
  else
    modules_.emplace_front(key, compileKernels(source, launches, getDeviceTarget()));
  if (modules_.size() > maxCachedModules) modules_.pop_back();
  return modules_.front().second;
}

const std::string& KernelModules::getRecorderCode() {
  if (recorderCode_.empty()) recorderCode_ = compileRecorder(getDeviceTarget());
  return recorderCode_;
}

}  // namespace blascope

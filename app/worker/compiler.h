#pragma once

#include <expected>
#include <map>
#include <span>

#include "engine/model/kernel/kernel_request.h"

// NVRTC and nvJitLink. Nothing here needs a GPU or a driver.
namespace blascope {

struct CompileTarget {
  int capability = 0;  ///< 90 for compute capability 9.0.
  bool isPtx = false;  ///< The toolkit has no machine code for the GPU, so the driver compiles the PTX.
};

/// The compute capabilities that NVRTC compiles for, in ascending order.
std::vector<int> getSupportedCapabilities();
/// Selects the target for a GPU of `capability`. Throws DeviceError if it is below all of `supported`.
CompileTarget selectTarget(int capability, std::span<const int> supported);

struct CompiledKernels {
  KernelReport
      report;  ///< If it has signatures too, the source compiled and the errors are uses of uninitialized variables.
  std::string ptx;
  std::string image;  ///< What the driver loads: a cubin or PTX. Empty if the source does not compile.
  std::map<std::string, std::string> symbols;  ///< Keyed by the kernel name in the launch.
  std::vector<std::string> entries;            ///< The values of `symbols`.
};

CompiledKernels compileKernels(const std::string& source, const LaunchList& launches, CompileTarget target);

/// engine/model/kernel/recorder.h as a relocatable image to link with.
std::string compileRecorder(CompileTarget target);

/// array_kernels.cu as an image to load.
std::string compileArrayKernels(CompileTarget target);

/// A cubin of `instrumentedPtx` and the recorder, or the linker's error message. `target` must not be PTX.
std::expected<std::string, std::string> linkWithToolkit(const std::string& instrumentedPtx,
                                                        const std::string& recorderImage, CompileTarget target,
                                                        Index maxRegisters);

}  // namespace blascope

#pragma once

#include <optional>

#include "app/worker/kernel_modules.h"
#include "engine/device/device.h"
#include "engine/model/kernel/regions.h"

namespace blascope {

/// Fills shared memory with `uninitializedByte`, since the previous kernel's data may be correct by coincidence.
class SharedMemoryFiller {
 public:
  explicit SharedMemoryFiller(KernelModules& modules);
  void enqueueFill(std::byte value) const;

 private:
  Launch launch_;
  CUfunction function_ = nullptr;
};

/// A request's launches with prebound arguments, so that repeating them adds no overhead to the driver's time.
class Launcher {
 public:
  /// `bases` holds the address of each buffer. Throws DeviceError.
  Launcher(KernelModules& modules, const RunRequest& request, std::span<std::byte* const> bases);

  const KernelReport& getReport() const { return report_; }
  /// False if the request is compile-only, or if compilation or instrumentation failed.
  bool canRun() const { return canRun_; }

  /// `index` counts only the launches among the steps.
  void enqueueLaunch(recorder::U32 index);
  /// Returns false if the GPU is still busy when the kernel timeout expires.
  bool waitForCompletion() const;

 private:
  struct BoundLaunch {
    CUfunction function = nullptr;
    std::vector<ArgumentBytes> arguments;
    std::vector<void*> addresses;  ///< Pointers into `arguments`.
    std::string launchError;
  };
  BoundLaunch bindLaunch(const Launch& launch, const KernelModule& module, CUmodule instrumentedModule,
                         std::span<std::byte* const> bases) const;
  void startRecording(CUmodule module, const std::string& ptx, std::span<std::byte* const> bases);
  void clearBuffer(int buffer) const;

  const RunRequest& request_;
  const KernelRequest& kernelRequest_;
  LaunchList launches_;
  KernelReport report_;
  bool canRun_ = true;
  std::vector<BoundLaunch> boundLaunches_;
  std::vector<AllocatedBuffer> deviceBuffers_;
  std::optional<SharedMemoryFiller> sharedFiller_;
  CUdeviceptr recorder_ = 0;
  CUfunction startFunction_ = nullptr;
};

}  // namespace blascope

#pragma once

#include <list>
#include <memory>

#include "app/worker/compiler.h"
#include "app/worker/driver.h"

namespace blascope {

/// One source loaded on the GPU, both uninstrumented and instrumented with the recorder.
class KernelModule {
 public:
  explicit KernelModule(CompiledKernels compiled);

  const CompiledKernels& getCompiledKernels() const { return compiled_; }
  CUmodule getUninstrumentedModule() const { return uninstrumented_.get(); }
  /// Limits registers to fit `threadsPerBlock`. If linking fails, returns null and sets `errorMessage`.
  CUmodule getInstrumentedModule(const std::string& recorderCode, Index threadsPerBlock, std::string& errorMessage);
  /// Restores the initial values of the source's `__device__` variables, as in a new process.
  void resetVariables();

 private:
  struct ModuleDeleter {
    void operator()(CUmodule module) const { BLASCOPE_DRIVER(cuModuleUnload)(module); }
  };
  using ModulePtr = std::unique_ptr<std::remove_pointer_t<CUmodule>, ModuleDeleter>;

  static ModulePtr loadModule(const std::string& image);

  CompiledKernels compiled_;
  std::string linkedImage_;  ///< The image of `instrumented_`.
  bool hasVariables_ = false;
  ModulePtr uninstrumented_, instrumented_;
  Index registerLimit_ = 0;
};

/// Caches the most recently compiled sources.
class KernelModules {
 public:
  /// The uninstrumented module is null if the source does not compile.
  KernelModule& getModule(const std::string& source, const LaunchList& launches);
  const std::string& getRecorderCode();

 private:
  std::list<std::pair<std::string, KernelModule>> modules_;  ///< Most recently used first.
  std::string recorderCode_;
};

}  // namespace blascope

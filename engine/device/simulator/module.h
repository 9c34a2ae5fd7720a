#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "engine/device/simulator/types.h"
#include "engine/device/simulator/zeroed_array.h"

namespace blascope::simulator {

namespace ptx {
struct Module;
}
struct Program;

/// What a kernel's instructions show, whether or not they are executed.
struct KernelTraits {
  Index staticSharedBytes = 0;
  bool usesSharedMemory = false, usesDynamicSharedMemory = false;
  bool usesAtomics = false, usesFences = false, usesTensorCores = false, usesApproximations = false;
  bool addsIn16Bits = false;
  std::string reducedPrecision;  ///< "TF32", "f16" or "bf16", if it rounds to that type.
};

struct KernelInfo {
  std::vector<Index> parameterSizes;
  Index maxThreadsPerBlock = 1024;  ///< From `__launch_bounds__`.
  KernelTraits traits;
};

/// A `__device__` or `__constant__` variable, or a literal. Its bytes persist between launches.
struct ModuleVariable {
  std::string symbol;
  AddressSpace space = AddressSpace::global;
  Address address = 0;
  ZeroedArray<std::byte> bytes;
};

/// Parsed PTX, and its variables. A kernel is decoded on first use. Not thread-safe.
class Module {
 public:
  /// Throws InputError if `ptxText` is malformed.
  explicit Module(std::string_view ptxText);

  std::vector<std::string> getKernelSymbols() const;
  /// Throws InputError if there is no such kernel, and UnsupportedError.
  const KernelInfo& getKernelInfo(const std::string& symbol);
  const Program& getProgram(const std::string& symbol);

  std::span<const ModuleVariable> getVariables() const { return variables_; }
  /// Restores the values that the source gives.
  void resetVariables();

 private:
  std::shared_ptr<const ptx::Module> syntax_;
  std::vector<ModuleVariable> variables_;
  std::map<std::string, Address> addresses_;
  std::map<std::string, std::shared_ptr<const Program>> programs_;
};

}  // namespace blascope::simulator

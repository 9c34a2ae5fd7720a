#pragma once

#include <map>

#include "engine/model/kernel/signature.h"

// The kernel request that is sent to a device, and the report that it returns.
namespace blascope {

/// How one operand's accesses are recorded. Each int except `shift` indexes an extra buffer of the request, or is -1.
struct ShadowConfig {
  int shift = 0;  ///< A granule is 1 << shift bytes.
  Index initializedBytes = 0;
  int initializedBits = -1, bits = -1, shadowCells = -1, writers = -1;  ///< See recorder::Region.
};

struct KernelRequest {
  std::string source;
  bool compileOnly = false;
  double timeoutSeconds = 0;  ///< The launches time out after this duration. 0 is no limit.
  bool recordsUsage = true;   ///< If false, the simulator omits the maps of reads and writers, and its counters.

  int log = -1;                             ///< The buffer index of the recorder's log, if accesses are recorded.
  std::vector<ShadowConfig> shadowConfigs;  ///< By buffer index, for the leading buffers.
};

/// Properties detected in a kernel's PTX.
struct KernelTraits {
  int minStoreBytes = 16;
  bool usesSharedMemory = false, usesDynamicSharedMemory = false, usesAtomics = false;
  bool warpOrdersReads = false, warpOrdersWrites = false;
  bool hasCustomBarriers = false;             ///< The kernel synchronizes a block's threads in untracked ways.
  bool hasFences = false;                     ///< The kernel orders accesses between blocks.
  std::string untracedReads, untracedWrites;  ///< An instruction that cannot be recorded.
  std::string reducedPrecision;               ///< "TF32", "f16" or "bf16", if the kernel rounds to it.
  bool usesTensorCores = false, hasHalfPrecisionSums = false, usesApproximations = false;
};

struct CompileError {
  int line = 0;  ///< The line in the kernel's source, or 0.
  std::string text;
  int launch = -1;  ///< Set if the error is in the launch's kernel name.
};

struct KernelReport {
  std::vector<CompileError> errors;
  std::vector<std::pair<std::string, Signature>> signatures;  ///< Keyed by the launches' kernel names.
  KernelTraits traits;
  std::map<std::string, Index> staticSharedBytes;  ///< Keyed by the launches' kernel names.
  int failedLaunch = -1;                           ///< The first launch that CUDA rejected.
  std::string launchError;
  std::string recordingError;  ///< Why nothing ran, if access recording was requested.

  /// Throws DeviceError if `signatures` has no entry for `name`.
  const Signature& getSignature(const std::string& name) const {
    for (const auto& [kernelName, parameters] : signatures)
      if (kernelName == name) return parameters;
    throw DeviceError("the device did not compile {}", name);
  }
};

}  // namespace blascope

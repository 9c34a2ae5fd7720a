#pragma once

#include "engine/core/base/task_context.h"
#include "engine/device/simulator/report.h"

namespace blascope::simulator {

/// Memory that the caller owns, and that a launch reads and writes in place.
struct Allocation {
  enum class Kind { device, host, freed };

  /// As the kernel sees it: a multiple of 16, from 2^32 to 2^59. An overrun that lands in another allocation
  /// is not detected.
  Address address = 0;
  std::span<std::byte> bytes;  ///< Only its size is used, unless `kind` is device.
  /// In ByteMask's layout, and updated by stores. Empty if every byte is initialized.
  std::span<std::uint64_t> initializedBytes;
  std::string name;
  Kind kind = Kind::device;
};

/// Addresses 2^40 bytes apart, so that no 32-bit index reaches one allocation from another.
constexpr Address getAllocationAddress(Index index) { return static_cast<Address>(index + 1) << 40; }

struct KernelLaunch {
  std::string symbol;
  Dim3 grid{1, 1, 1}, block{1, 1, 1};
  Index dynamicSharedBytes = 0;
  /// Each holds at least as many bytes as its parameter; the rest are ignored.
  std::vector<std::vector<std::byte>> arguments;
};

struct LaunchOptions {
  /// Budgets, in instructions of one warp. A core executes tens of millions a second.
  Index maxInstructions = 4'000'000'000, maxBlockInstructions = 200'000'000;
  /// 48 KiB, unless the kernel has opted in to more with cudaFuncSetAttribute.
  Index maxSharedBytes = 48 * 1024;
  std::vector<Dim3> blocks;         ///< If not empty, only these run, in this order.
  std::optional<Dim3> tracedBlock;  ///< Fills LaunchReport::trace.
  /// If the grid would exceed `maxInstructions`, which is estimated early, only a sample of its blocks runs.
  bool samplesBlocks = false;
  bool recordsUsage = true;  ///< Fills LaunchReport::usage and LaunchReport::memoryAccess.
};

/// The result and the report do not depend on the number of cores. After a launch that was aborted, exceeded
/// its budget or threw, the contents of memory that it writes are unspecified.
/// Throws InputError if the arguments do not fit the kernel, UnsupportedError and Cancelled.
LaunchReport launchKernel(Module& module, const KernelLaunch& launch, std::span<const Allocation> allocations,
                          const LaunchOptions& options = {}, const TaskContext& task = {});

}  // namespace blascope::simulator

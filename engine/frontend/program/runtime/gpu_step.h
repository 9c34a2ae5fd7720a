#pragma once

#include "engine/frontend/program/runtime/run_context.h"

// Runs the current step on the environment's GPU. The model and the simulator still make its checks.
namespace blascope::program {

/// A copy that the worker can read, and that later changes of `bytes` do not affect.
ConstHostBufferPtr copyForDevice(const RunContext& context, std::span<const std::byte> bytes);

/// A launch with the contents that its buffers had at construction.
class GpuLaunch {
 public:
  explicit GpuLaunch(RunContext& context);

  /// Stores the GPU's results in the allocations, and returns the effects that these show. Empty if the worker cannot
  /// run the launch: it takes only numbers and pointers to buffers, and a kernel that compiles apart from its program.
  std::optional<std::vector<AllocationEffect>> run();
  bool isArgument(const Allocation* allocation) const { return std::ranges::contains(allocations_, allocation); }

 private:
  RunContext& context_;
  std::vector<Allocation*> allocations_;
  RunRequest request_;
};

}  // namespace blascope::program

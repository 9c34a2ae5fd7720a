#pragma once

#include "engine/analysis/check/kernel_check_result.h"

namespace blascope {

/// The case's kernel source, with a timeout scaled to its workload.
KernelRequest makeKernelRequest(const ResolvedCase& resolved);

/// The device runs that check code that launches kernels, on a GPU or on the simulator.
class KernelRun {
 public:
  /// Compiles, and checks each launch's arguments. Throws InputError and DeviceError.
  KernelRun(const ResolvedCase& resolved, Device& device, const TaskContext& task);

  /// A GPU runs with the recorder, and then uninstrumented if that is safe. `analysis` covers the cuBLAS calls.
  RunResult run(RunRequest request, const AccessAnalysis& analysis);
  /// Runs the slower checks, after a successful run().
  void runProbes();
  /// After a GPU run, runs the simulator too. Where it cannot, compute-sanitizer looks for races in shared memory.
  void runModel(const std::function<Comparison(int operand, ConstHostBufferPtr)>& compareOutput);

  const KernelCheckResult& getResult() const { return kernel_; }
  const std::vector<Hazard>& getHazards() const { return hazards_; }

 private:
  void requireCompiled() const;
  RunResult runOnSimulator();
  bool recordAccesses(const AccessAnalysis& analysis, RunResult& result);
  void addSkippedChecks();
  void checkDeterminism(const RunResult& first);
  void checkUninitializedSharedMemory(const RunResult& first);
  bool isSmallEnoughToRerun() const;
  void checkSharedMemoryOnGpu();
  RunResult runOnDevice(const RunRequest& request);

  const ResolvedCase& resolved_;
  Device& device_;
  const TaskContext& task_;
  RunRequest request_;
  KernelCheckResult kernel_;
  std::vector<Hazard> hazards_;
  bool isSafe_ = false;  ///< The kernel has run without the recorder.
};

}  // namespace blascope

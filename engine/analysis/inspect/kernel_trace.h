#pragma once

#include <memory>

#include "engine/analysis/check/kernel_check_result.h"
#include "engine/analysis/inspect/element.h"

// Replays one block of a launch on the simulator, whichever device gave the case's result:
//
//   KernelTracer tracer(outcome);
//   const KernelTracePtr trace = tracer.traceWriter(operand, element, task);  // Or traceBlock({step, block}, task).
//   const auto provenance = trace->findProvenance(operand, element);
namespace blascope {
class CpuDevice;
}

namespace blascope::inspect {

/// An element in global memory whose value flowed into a store.
struct KernelInput {
  MemoryElement element;  ///< It has a value if it is in bounds, and still held its initial value.
  ThreadAccess load;      ///< The thread that loaded it, which need not be the one that stored.
};

struct ElementProvenance {
  ThreadAccess store;                 ///< The block's first store to the element.
  std::optional<Complex> modelValue;  ///< After the block has run. Empty if the launch was aborted.
  /// In order of execution, through registers, shuffles and shared memory. Values that were used only as addresses or
  /// to branch on are left out, and so are `__device__` and `__constant__` variables.
  std::vector<KernelInput> inputs;
  /// False if the trace was too long, or if other blocks or steps contribute: by atomics, or by writing an input.
  bool isComplete = true;
};

/// The accesses of one block. Immutable, and safe to read from any thread.
class KernelTrace {
 public:
  KernelTrace(CheckResultPtr outcome, const LaunchBlock& block, RunResult result);

  const LaunchBlock& getBlock() const { return block_; }
  const Launch& getLaunch() const { return outcome_->resolved->program.steps[block_.step].getLaunch(); }
  /// Each request to global or shared memory, with its line, warp and barrier interval.
  const simulator::BlockTrace& getBlockTrace() const { return *result_.simulation->trace; }
  int getLine(const simulator::TracedAccess& access) const {
    return getBlockTrace().locations[access.locationIndex].line;
  }
  /// `linearIndex` is 32·warp + lane.
  ThreadId getThread(int linearIndex) const;

  /// The operand that an object of the block trace is; -1 for a shared array or a variable.
  int getOperand(int objectIndex) const { return getBlockTrace().objects[objectIndex].allocationIndex; }
  /// The elements that `byteCount` bytes at `offset` of an object overlap. Empty unless the object is an operand.
  std::vector<MemoryElement> listElements(int objectIndex, Index offset, int byteCount) const;

  /// Empty if the block did not write the element.
  std::optional<ElementProvenance> findProvenance(int operand, const ElementIndex& element) const;

 private:
  MemoryElement describeElement(int operand, Index address) const;

  CheckResultPtr outcome_;
  LaunchBlock block_;
  RunResult result_;
};

using KernelTracePtr = std::shared_ptr<const KernelTrace>;

/// Makes the traces of one result, whose code launches kernels, and caches the latest. Not thread-safe. The methods
/// throw Cancelled, and DeviceError if the simulator cannot run the kernel or reach the block.
class KernelTracer {
 public:
  explicit KernelTracer(CheckResultPtr outcome);
  ~KernelTracer();

  /// The steps before `block.step` run in full. Throws InputError if there is no such launch or block.
  KernelTracePtr traceBlock(const LaunchBlock& block, const TaskContext& task = {});
  /// Traces the first block that wrote the element in the last launch that did. Null if no thread wrote it.
  KernelTracePtr traceWriter(int operand, const ElementIndex& element, const TaskContext& task = {});

 private:
  RunResult simulate(const std::optional<LaunchBlock>& tracedBlock, const TaskContext& task);

  CheckResultPtr outcome_;
  std::unique_ptr<CpuDevice> device_;
  std::optional<RunRequest> request_;
  std::shared_ptr<const SimulationRecord> completeRun_;  ///< Made only if `outcome_` lacks the writers.
  KernelTracePtr latestTrace_;
};

}  // namespace blascope::inspect

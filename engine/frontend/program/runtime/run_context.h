#pragma once

#include <set>

#include "engine/core/base/stopwatch.h"
#include "engine/device/simulator/module.h"
#include "engine/frontend/program/runtime/error_codes.h"
#include "engine/frontend/program/runtime/fault_log.h"
#include "engine/frontend/program/runtime/lt_descriptors.h"
#include "engine/frontend/program/runtime/resources.h"
#include "engine/frontend/program/runtime/result_tracker.h"
#include "engine/frontend/program/runtime/site_table.h"
#include "engine/frontend/program/runtime/step_cache.h"

namespace blascope::program {

/// Ends the current call with an error code.
struct CallFailure {
  int code = cuda::invalidValue;
  /// If its verdict is `rejected`, its message is the reason, which follows "cudaMemcpy fails with …: ".
  ProgramFault fault;
};
[[noreturn]] void rejectCall(int code, FindingKind kind, std::string reason, std::vector<Index> causeSites = {});

/// One source file's kernels and variables.
struct DeviceUnit {
  std::optional<simulator::Module> module;
  std::vector<Allocation*> variables;  ///< Indexed as the module's; null for a literal.
};

/// A kernel or a variable, which the program identifies by a host address.
struct DeviceSymbol {
  int unit = 0;
  std::string name;
  bool isVariable = false, isManaged = false;
  Index maxDynamicSharedBytes = -1;  ///< From cudaFuncSetAttribute.
};

struct RunEnvironment {
  HostMemory& hostMemory;
  ControlBlock& control;
  Device& device;
  SiteTable::PositionLookup findPosition;
  std::function<std::string(int unit)> getPtx;  ///< Throws if there is no such unit.
  Index maxDiskBytes = Index{2} << 30;
  const TaskContext& task;
};

/// The state of the simulated CUDA runtime, and the request that it is serving.
class RunContext {
 public:
  static constexpr Index maxRecordedStepCount = 250'000;

  explicit RunContext(RunEnvironment runEnvironment);

  std::uint64_t getArgument(int index) const { return arguments.at(index); }
  Index getInteger(int index) const { return static_cast<Index>(getArgument(index)); }
  /// The variable that the current call passes as that argument, or else `fallback`.
  std::string getArgumentName(int index, std::string_view fallback) const;
  /// Stores `value` where the argument points. Throws CallFailure.
  template <class T>
  void storeOutput(int index, const T& value) {
    storeOutputBytes(index, std::as_bytes(std::span(&value, 1)));
  }
  void storeOutputBytes(int index, std::span<const std::byte> bytes);
  std::string readString(Address address);

  capture::RunBuffer& getBuffer(const Allocation& allocation) { return run.buffers[allocation.index]; }
  const std::string& getName(const Allocation& allocation) const { return run.buffers[allocation.index].name; }
  /// Relative to the current step's file.
  std::string formatSite(Index site) const { return program::formatSite(run, site, step.site); }
  Allocation& addAllocation(Space space, Index size, std::string name, Address symbolAddress = 0);
  /// Names and types `allocation` after the argument that points to it, where its own allocation did not.
  void describeFromUse(Allocation& allocation, int argumentIndex, std::optional<ElementType> type);

  Address addResource(Resource resource);
  /// Null unless `handle` is a resource, live or destroyed.
  Resource* findResource(std::uint64_t handle);
  /// Throws CallFailure unless `handle` is a live resource of `kind`. `argumentIndex` names it.
  Resource& getResource(Resource::Kind kind, std::uint64_t handle, int argumentIndex);
  /// Makes the current step an operation of the stream `handle`. Throws CallFailure.
  const StreamOrder::Clock& enterStream(std::uint64_t handle, int argumentIndex);
  /// Sends the kernels' printf output with the reply.
  void flushKernelOutput() { output += std::exchange(pendingKernelOutput, ""); }

  void beginStep(std::string name, Index site);
  bool hasStepFault() const { return step.verdict != blascope::getName(Verdict::consistent); }
  /// Adds the current step's site to those of `fault`: first, or last unless `startsAtStep`.
  void reportFault(ProgramFault fault, bool startsAtStep = true);
  /// Brings the snapshot and the initialized bytes of managed or pinned memory up to date with the host's writes.
  void refreshMappedMemory(Allocation& allocation);
  /// Records an effect whose bytes are already written, and reports its races. `knownContents` spares their hashing.
  void applyEffect(const AllocationEffect& effect, const capture::Snapshot& knownContents = {});
  /// If the cache has the step `key`, applies it.
  bool replayStep(const std::string& key);
  /// Applies `effects`, and caches them unless `key` is empty or the step has a fault.
  void applyComputation(const std::vector<AllocationEffect>& effects, const std::string& key);
  void endStep();
  Index getStepIndex() const { return run.stepCount < maxRecordedStepCount ? run.stepCount : -1; }

  RunEnvironment environment;
  capture::Run run;
  std::deque<capture::RunStep> steps;
  RunWriter writer;
  SiteTable sites;
  DeviceMemory memory;
  StreamOrder streams;
  FaultLog faults{run};
  ResultTracker results;
  DescriptorTable descriptors;
  Stopwatch stopwatch;

  Request request;
  /// The request's. A cublasLt routine replaces those after the handle with one for each of its family's params.
  std::vector<std::uint64_t> arguments;
  Reply reply;
  std::string output, pendingKernelOutput;
  capture::RunStep step;

  bool readsEventTimes = false;
  Index printedTriangleCount = 0;  ///< The faults that only print elements which a routine leaves unwritten by design.
  int crashSignal = 0;             ///< Set when the program has crashed, or is about to.
  Index gapAccessBytes = 0;        ///< How many bytes the host may access in watched ranges before it reports again.
  int lastError = 0;
  int stickyError = 0;  ///< After a fault on the device, every call fails with it.
  std::map<int, DeviceUnit> units;
  std::map<Address, DeviceSymbol> symbols;
  std::map<std::string, std::string> kernelSources;  ///< By kernel, for the GPU. Empty if it does not compile.
  std::set<std::string> simulatedKernels;            ///< Those that did not run on the GPU that there is.
  std::set<std::string> uncheckedKernels;            ///< Those that ran on the GPU, and were too large to simulate.
  std::map<Address, CopyRecord> hostCopies;          ///< By host array: the last download to it.
  /// Reads of uninitialized host arrays, in case a result of their size is never downloaded.
  std::map<std::pair<Index, Index>, HostArray> poisonReads;  ///< By site and size.

 private:
  void checkRaces(const AllocationEffect& effect);

  std::deque<Resource> resources_;
  StepCache cache_;
  std::optional<Index> perThreadStream_;
  std::optional<std::size_t> stepCause_;  ///< The finding that makes the current step's results unreliable.
};

}  // namespace blascope::program

#include "engine/analysis/benchmark/measure.h"

#include "engine/analysis/benchmark/cpu_calls.h"
#include "engine/analysis/benchmark/sweep.h"
#include "engine/analysis/check/budget.h"
#include "engine/analysis/check/checker.h"
#include "engine/analysis/check/kernel_probes.h"
#include "engine/analysis/check/kernel_run.h"
#include "engine/analysis/check/tolerance.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/analysis/synthesis/symbolic.h"
#include "engine/core/base/text.h"
#include "engine/math/compare/policy.h"
#include "engine/math/expression/matrix_function.h"

namespace blascope {
namespace {

/// Returns an existing result to the checker, so that the checker's CPU work cannot disturb the timing.
class FixedResultDevice final : public Device {
 public:
  FixedResultDevice(const DeviceInfo& info, const RunResult& result) : info_(info), result_(result) {}
  const DeviceInfo& getInfo() const override { return info_; }
  RunResult run(const RunRequest&, const TaskContext&) override { return result_; }

 private:
  const DeviceInfo& info_;
  const RunResult& result_;
};

RunRequest makeSamplingRequest(const ResolvedCase& resolved, const AccessAnalysis& analysis, const Device& device,
                               const MeasureOptions& options, const TaskContext& task) {
  RunRequest request{.steps = resolved.program.steps, .sampling = {options.milliseconds}};
  for (int i = 0; i < std::ssize(resolved.operands); ++i) {
    const ResolvedOperand& operand = resolved.operands[i];
    const BufferUsage& usage = analysis.buffers[i];
    const ConstHostBufferPtr initialBytes =
        makeInitialBuffer(resolved, i, UninitializedFill::poison, device.getSharing(), task);
    request.buffers.push_back({operand.allocBytes, operand.memory, initialBytes, operand.pointers,
                               usage.outOfBoundsBytes, operand.isAssigned || (initialBytes && !usage.written.empty())});
    if (!usage.written.empty() && !usage.read.empty()) request.sampling.restoredBuffers.push_back(i);
    if (operand.memory != MemorySpace::device || !options.includeCopies) continue;
    if (operand.uploadBytes > 0 && !usage.read.empty()) request.sampling.uploadSizes.push_back(operand.uploadBytes);
    if (operand.isAssigned) request.sampling.downloadSizes.push_back(operand.downloadBytes);
  }
  request.kernel = makeKernelRequest(resolved);
  return request;
}

bool shouldSampleElements(const ResolvedCase& resolved, const OperationCount& operationCount,
                          const MeasureOptions& options) {
  const ResolvedOperand& output = resolved.operands[resolved.specification[0].target];
  // A solve is checked by its residual, and one element of it or of an argmax costs as much as all of them.
  bool canSample = !anyNode(resolved.specification, &Formula::isSolve) &&
                   !anyNode(resolved.specification, isAlgorithm) &&
                   !anyNode(resolved.specification, &Formula::isIndexReduction);
  for (const ResolvedOperand& operand : resolved.operands)
    canSample = canSample && operand.downloadBytes >= operand.requiredBytes &&
                (!operand.isReadBySpecification || isFullyUploaded(operand));
  return canSample && (operationCount.flops > options.samplingFlopThreshold ||
                       static_cast<double>(output.view.shape.getElementCount()) > options.samplingElementThreshold);
}

/// Compares one element of every tile, and sets the check status and the note of `point`.
void checkSampledElements(const ResolvedCase& resolved, const std::vector<Tolerance>& tolerances,
                          const RunRequest& request, const RunResult& runResult, BenchmarkPoint& point,
                          const TaskContext& task) {
  std::vector<Matrix> inputs;
  for (std::size_t i = 0; i < resolved.operands.size(); ++i)
    inputs.push_back({request.buffers[i].bytes, resolved.operands[i].view});
  Index elementCount = 0, mismatchCount = 0;
  for (const auto& [target, formula] : getSpecificationToCompute(resolved)) {
    const Matrix result{runResult.outputBuffers[target], resolved.operands[target].view};
    const Comparison sample = compareSampledElements(formula, inputs, result, tolerances[target], task);
    elementCount += sample.elementCount;
    mismatchCount += sample.mismatchCount;
    if (sample.excessError)
      point.note = fmt::format("The sampled elements of {} have a systematic error.", resolved.names[target]);
  }
  if (mismatchCount > 0)
    point.note = fmt::format("Mismatch in {} of {}.", formatInteger(mismatchCount),
                             formatCount(elementCount, "sampled element"));
  point.check = point.note.empty() ? BenchmarkPoint::CheckStatus::sampled : BenchmarkPoint::CheckStatus::mismatch;
}

BenchmarkPoint makeKernelPoint(const ResolvedCase& resolved, const KernelTraits& traits) {
  const ResolvedOperand& output = resolved.operands[resolved.specification[0].target];
  return {
      .routine = listActions<Launch>(resolved.program.steps).back().get().name,
      .precision = traits.reducedPrecision.empty() ? std::string(getName(output.view.type)) : traits.reducedPrecision};
}

/// Assumes that the kernels access the operands of the expected formula. Empty if a full check is cheap or required.
std::optional<BenchmarkPoint> sampleKernels(const ResolvedCase& resolved, Device& device, const MeasureOptions& options,
                                            const TaskContext& task) {
  requireMemory(resolved, device.getInfo(), false);
  AccessAnalysis analysis = analyzeAccesses(resolved, task);
  for (std::size_t i = 0; i < resolved.operands.size(); ++i) {
    const ResolvedOperand& operand = resolved.operands[i];
    if (operand.isInitialized) analysis.buffers[i].read.add(operand.view);
    if (operand.isAssigned || !operand.isReadBySpecification) analysis.buffers[i].written.add(operand.view);
  }
  const OperationCount operationCount = countOperations(resolved, analysis);
  if (!shouldSampleElements(resolved, operationCount, options)) return std::nullopt;
  const KernelTraits traits = KernelRun(resolved, device, task).getResult().report.traits;
  const RunRequest request = makeSamplingRequest(resolved, analysis, device, options, task);
  const RunResult runResult = device.run(request, task);
  BenchmarkPoint point = makeKernelPoint(resolved, traits);
  point.note = runResult.fault + runResult.kernel.launchError;
  if (!runResult.outOfBoundsWrites.empty())
    point.note = "it writes outside " + resolved.names[runResult.outOfBoundsWrites[0]];
  if (!point.note.empty()) return point.note = fmt::format("At these sizes, {}.", point.note), point;

  std::vector<Tolerance> tolerances(resolved.operands.size());
  for (const Assignment& assignment : resolved.specification)
    tolerances[assignment.target] = computeKernelTolerance(resolved, assignment, traits);
  point.operationCount = operationCount;
  point.gpu = runResult.samples;
  checkSampledElements(resolved, tolerances, request, runResult, point, task);
  return point;
}

/// The OpenBLAS time for the same formula. The count is 0 if no call computes it.
TimingStatistics timeFormulaOnCpu(const ResolvedCase& resolved, const Device& device, const TaskContext& task) {
  try {
    const ResolvedCasePtr derivedCase = resolveCase(regenerateCode(resolved.source));
    const AccessAnalysis analysis = analyzeAccesses(*derivedCase, task);
    const auto cpuTiming = analysis.hazards.empty()
                               ? timeOnCpu(makeSamplingRequest(*derivedCase, analysis, device, {}, task), task)
                               : std::nullopt;
    return cpuTiming ? cpuTiming->statistics : TimingStatistics{};
  } catch (const InputError&) {
    return {};
  }
}

/// A kernel's accesses are known only after running it, so it is checked first, and timed if that is safe.
Measurement measureKernels(const ResolvedCasePtr& resolved, Device& device, const MeasureOptions& options,
                           const TaskContext& task) {
  if (device.getInfo().capabilities.simulatesKernels)
    throw DeviceError("timing a kernel needs a GPU, and the CPU model is in use because {}", device.getInfo().detail);
  if (const auto sampledPoint = options.isVerified ? sampleKernels(*resolved, device, options, task) : std::nullopt)
    return {*sampledPoint};
  const CheckResultPtr outcome = Checker(device).cloneWithCache().check(resolved, task);
  BenchmarkPoint point = makeKernelPoint(*resolved, outcome->kernel->report.traits);
  if (isFault(outcome->verdict)) point.note = outcome->summary;
  if (outcome->verdict <= Verdict::undefined) return {point};
  point.check = point.note.empty() ? BenchmarkPoint::CheckStatus::match : BenchmarkPoint::CheckStatus::mismatch;
  point.operationCount = countOperations(*resolved, *outcome->trace);
  point.gpu = device.run(makeSamplingRequest(*resolved, *outcome->trace, device, options, task), task).samples;
  if (options.maxCpuFlops > 0 && point.operationCount.flops <= options.maxCpuFlops)
    point.cpu = timeFormulaOnCpu(*resolved, device, task);
  return {point, outcome->outputs[0].result};
}

}  // namespace

Measurement measureCase(const ResolvedCasePtr& resolved, Device& device, const MeasureOptions& options,
                        const TaskContext& task) {
  if (resolved->program.hasLaunches()) return measureKernels(resolved, device, options, task);
  if (resolved->program.steps.empty()) throw InputError("the case makes no cuBLAS call to time");
  requireMemory(*resolved, device.getInfo(), false);
  const AccessAnalysis analysis = analyzeAccesses(*resolved, task);
  const Call& lastCall = resolved->program.steps.back().getCall();
  BenchmarkPoint point{.routine = std::string(lastCall.routine->name), .precision = getPrecisionName(lastCall)};
  if (analysis.status != Status::success || analysis.exceedsGuardLimit || !resolved->program.overflows.empty()) {
    point.note = Checker(device).cloneWithCache().check(resolved, task)->summary;
    return {point};
  }
  point.operationCount = countOperations(*resolved, analysis);

  const RunRequest request = makeSamplingRequest(*resolved, analysis, device, options, task);
  const RunResult runResult = device.run(request, task);
  const bool isValidRun =
      runResult.status == Status::success && analysis.hazards.empty() && runResult.outOfBoundsWrites.empty();
  if (device.getInfo().capabilities.measuresTime) point.gpu = runResult.samples;
  if (isValidRun && shouldSampleElements(*resolved, point.operationCount, options) &&
      provesFormula(*resolved, analysis)) {
    checkSampledElements(*resolved, computeRoundingTolerances(*resolved, analysis, device.getInfo()), request,
                         runResult, point, task);
  } else {
    FixedResultDevice fixedResultDevice(device.getInfo(), runResult);
    const CheckResultPtr outcome = Checker(fixedResultDevice).cloneWithCache().check(resolved, task);
    if (isFault(outcome->verdict)) point.note = outcome->summary;
    if (runResult.status == Status::success)
      point.check = point.note.empty() ? BenchmarkPoint::CheckStatus::match : BenchmarkPoint::CheckStatus::mismatch;
  }
  if (isValidRun && options.maxCpuFlops > 0 && point.operationCount.flops <= options.maxCpuFlops)
    if (const auto cpuTiming = timeOnCpu(request, task)) point.cpu = cpuTiming->statistics;
  const int output = resolved->specification[0].target;
  return {point, {runResult.outputBuffers[output], resolved->operands[output].view}};
}

double timeWithoutData(const Call& call, Device& device, double maxMilliseconds, const TaskContext& task) {
  // The byte 0x3c gives a normal number in every floating-point type.
  RunRequest request{.steps = {{call}}, .uninitializedByte = std::byte{0x3c}, .sampling = {maxMilliseconds}};
  Call& timedCall = std::get<Call>(request.steps[0].action);
  timedCall.scalarMemory = MemorySpace::device;
  for (const ArrayParameter& array : getRoutineSemantics(call).arrays) {
    Argument& argument = timedCall[array.pointer];
    if (argument.literal) {
      timedCall.scalarMemory = MemorySpace::host;
      continue;
    }
    if (argument.pointer.buffer < 0) continue;
    argument.pointer.buffer = static_cast<int>(request.buffers.size());
    request.buffers.push_back({makeView(array, call, argument.pointer.offset).getExtent().end});
  }
  const RunResult result = device.run(request, task);
  return device.getInfo().capabilities.measuresTime && result.status == Status::success ? result.samples.cold.median
                                                                                        : 0;
}

}  // namespace blascope

#include "engine/frontend/capture/call_validator.h"

#include <csignal>

#include "engine/analysis/diagnose/hazard_findings.h"
#include "engine/analysis/diagnose/message_format.h"
#include "engine/core/base/error.h"
#include "engine/core/base/parallel.h"
#include "engine/core/base/text.h"
#include "engine/frontend/capture/output_comparison.h"
#include "engine/frontend/capture/uninitialized_reads.h"
#include "engine/model/blas/grouped_batch.h"
#include "engine/model/blas/legality.h"

namespace blascope::capture {
namespace {

CallValidation makeFault(CallVerdict verdict, FindingKind kind, std::string message) {
  return {verdict, {{kind, std::move(message)}}};
}

CallValidation makeUnchecked(std::string reason) { return {.remarks = {std::move(reason)}}; }

/// A shell or launcher reports a signal as exit status 128 plus the signal number.
bool hasProgramCrashed(const Capture& capture) {
  const Index signal =
      !capture.end ? 0 : (capture.end->signal != 0 ? capture.end->signal : capture.end->exitStatus - 128);
  return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL;
}

CallValidation validateUnfinishedCall(const Capture& capture, const CapturedCall& captured) {
  if (!hasProgramCrashed(capture)) return makeUnchecked("The program, or the recording, ended during this call.");
  return makeFault(CallVerdict::undefined, FindingKind::routine,
                   captured.start.arguments.empty()
                       ? "The program crashed on this call's handle: it was never created, or has been destroyed."
                       : "The program crashed during this call, although its arguments show no cause.");
}

std::vector<Finding> makeHazardFindings(const CallStart& call, const ResolvedCall& resolvedCall) {
  std::vector<Finding> findings =
      listHazardFindings({.resolved = resolvedCall.resolved, .status = Status::crash, .trace = resolvedCall.analysis});
  for (Finding& finding : findings)
    if (finding.operand >= 0 && finding.operand < std::ssize(call.regions) &&
        call.regions[finding.operand].space == Region::Space::none)
      finding.message = fmt::format(
          "{} is given {:#x} for {}, which is in no allocation: the pointer was freed, was never set, or has "
          "moved out of bounds.",
          formatCallName(*resolvedCall.resolved, 0), static_cast<std::uint64_t>(call.regions[finding.operand].address),
          resolvedCall.resolved->names[finding.operand]);
  return findings;
}

CallValidation validateComparison(const OutputComparison& comparison) {
  const std::string elements = formatCount(comparison.elementCount, "element");
  if (!comparison.nonFiniteInputs.empty()) {
    // NaN propagation depends on the summation order, and on which zeros a routine multiplies.
    CallValidation validation =
        comparison.mismatchCount == 0
            ? CallValidation{CallVerdict::consistent}
            : makeUnchecked("The result could not be validated: its inputs are not all finite.");
    validation.nonFiniteInputs = formatList(comparison.nonFiniteInputs);
    return validation;
  }
  if (comparison.nonFiniteCount > 0)
    return makeFault(CallVerdict::notFinite, FindingKind::overflow,
                     fmt::format("From finite inputs it makes NaN or infinity in {} of {}: {}.",
                                 formatInteger(comparison.nonFiniteCount), elements, comparison.firstNonFinite));
  if (comparison.mismatchCount == 0) return {CallVerdict::consistent};
  return makeFault(CallVerdict::differs, FindingKind::race,
                   fmt::format("{} of {} differ from the CPU model by more than the tolerance: {}. Other work may be "
                               "using its arrays at the same time, or its precision is too low.",
                               formatInteger(comparison.mismatchCount), elements, comparison.firstMismatch));
}

CallValidation validateCall(const Capture& capture, const CapturedCall& captured, const TaskContext& task) {
  const CallStart& start = captured.start;
  if (start.arguments.empty()) return validateUnfinishedCall(capture, captured);
  if (!start.unsupportedAttribute.empty())
    return makeUnchecked(fmt::format("Blascope has no model of {}.", start.unsupportedAttribute));
  const ResolvedCall resolvedCall(capture, captured, task);
  const auto status = static_cast<Status>(captured.end ? captured.end->status : 0);
  if (const auto& rejection = resolvedCall.analysis->rejection) {
    if (status == Status::success)
      return captured.end ? makeUnchecked("cuBLAS accepted what Blascope has no model of: " + rejection->reason)
                          : validateUnfinishedCall(capture, captured);
    return makeFault(CallVerdict::rejected,
                     rejection->misaligned ? FindingKind::alignment : getFindingKind(rejection->param),
                     fmt::format("cuBLAS returned {}. {}", getName(status), rejection->reason));
  }
  // The recorder saved the bytes that a valid flag would access, which may differ from this call's.
  if (const auto violation = findManualViolation(resolvedCall.getCall());
      violation && getRoutineSemantics(resolvedCall.getCall()).hasRelaxedChecks && violation->param == Param::trans)
    return makeFault(CallVerdict::undefined, FindingKind::transpose, violation->reason);
  CallValidation validation{CallVerdict::undefined, makeHazardFindings(start, resolvedCall)};
  const UninitializedReads uninitializedReads = findUninitializedReads(start, resolvedCall);
  validation.findings.append_range(uninitializedReads.certain);
  if (!validation.findings.empty()) return validation;

  if (!captured.end) return validateUnfinishedCall(capture, captured);
  if (start.dataStatus == DataStatus::gpuFaulted)
    return makeFault(CallVerdict::undefined, FindingKind::routine,
                     "The GPU had faulted before this call, in an earlier call or kernel, so it computed nothing.");
  if (status == Status::invalidValue && isGroupedRoutine(start.routine))
    return makeUnchecked("This group is legal, but cuBLAS rejected the call for another one.");
  if (status != Status::success)
    return makeFault(
        CallVerdict::rejected, FindingKind::routine,
        fmt::format("cuBLAS returned {}, although the arguments are legal. {}", getName(status),
                    static_cast<int>(status) == 1    ? "The handle was never created."
                    : status == Status::notSupported ? "This GPU or library lacks the routine."
                                                     : "An earlier fault on the GPU makes every later call fail."));
  if (!captured.end->fault.empty())
    return makeFault(CallVerdict::undefined, FindingKind::routine,
                     fmt::format("The GPU faulted while this call ran ({}), although its arguments show no cause.",
                                 captured.end->fault));
  const auto comparison = compareOutputs(capture, captured, resolvedCall, task);
  validation = comparison ? validateComparison(*comparison) : CallValidation{CallVerdict::argumentsOnly};
  validation.remarks.append_range(uninitializedReads.suspected);
  return validation;
}

CallValidation tryValidateCall(const Capture& capture, const CapturedCall& captured, const TaskContext& task) {
  try {
    return validateCall(capture, captured, task);
  } catch (const std::runtime_error& error) {
    return makeUnchecked(fmt::format("It could not be checked: {}.", error.what()));
  } catch (const std::bad_alloc&) {
    return makeUnchecked("Checking it needs more memory than this machine has.");
  }
}

/// Identical data shares one record, so calls with equal keys have the same arguments, inputs and results.
std::string makeCacheKey(CapturedCall call) {
  call.start.number = call.start.thread = 0;
  if (call.end) call.end->call = 0;
  return encodeRecord(call.start) + (call.end ? encodeRecord(*call.end) : "");
}

Index countRecordedBytes(const CallStart& call) {
  Index bytes = 0;
  for (const Region& region : call.regions)
    bytes += region.inputSnapshot.empty() ? 0 : std::min(region.size, Index{1} << 40);
  return bytes;
}

}  // namespace

std::string_view getName(CallVerdict verdict) {
  return std::array{"rejected", "undefined", "differs", "not-finite", "unchecked", "arguments-only", "consistent"}.at(
      static_cast<int>(verdict));
}

bool CallValidator::validateBatch(const Capture& capture, bool isComplete, const TaskContext& task) {
  constexpr std::size_t maxBatchCalls = 256;
  constexpr Index maxBatchBytes = Index{128} << 20;
  std::vector<std::pair<const CapturedCall*, CallValidation*>> batch;
  Index bytes = 0;
  bool hasScheduled = false;
  const auto scheduleCall = [&](std::size_t index) {
    const CapturedCall& call = capture.calls[index];
    if ((!call.end && !isComplete) || batch.size() >= maxBatchCalls || bytes >= maxBatchBytes) return false;
    auto& validation = validationCache_[makeCacheKey(call)];
    if (!validation) {
      batch.emplace_back(&call, (validation = std::make_shared<CallValidation>()).get());
      bytes += countRecordedBytes(call.start);
    }
    validations[index] = validation;
    return hasScheduled = true;
  };
  std::erase_if(pendingCalls_, scheduleCall);
  while (validations.size() < capture.calls.size() && batch.size() < maxBatchCalls && bytes < maxBatchBytes) {
    validations.emplace_back();
    if (!scheduleCall(validations.size() - 1)) pendingCalls_.push_back(validations.size() - 1);
  }
  parallelFor(std::ssize(batch), [&](Index i) { *batch[i].second = tryValidateCall(capture, *batch[i].first, task); });
  return hasScheduled;
}

void CallValidator::validateAll(const Capture& capture, const TaskContext& task) {
  while (validateBatch(capture, true, task)) task.throwIfStopped();
}

}  // namespace blascope::capture

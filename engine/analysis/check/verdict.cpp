#include "engine/analysis/check/verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "engine/analysis/check/kernel_check_result.h"
#include "engine/core/base/text.h"

namespace blascope {
namespace {

template <class Count>
Index sumOverOutputs(const CheckResult& outcome, Count getCount) {
  Index total = 0;
  for (const Comparison& output : outcome.outputs)
    if (!outcome.comparesObserved || outcome.resolved->source.operands[output.operand].observed)
      total += getCount(output);
  return total;
}

bool hasNothingToCompare(const CheckResult& outcome) {
  return !outcome.resolved->referenceOnlyReason.empty() && !outcome.comparesObserved;
}

/// The access analysis reports no hazard for such a read, since the data decide which of the elements are used.
bool readsPartlyUsedShortUpload(const CheckResult& outcome) {
  return std::ranges::any_of(outcome.trace->effects | std::views::join, [&](const Effect& effect) {
    return std::ranges::any_of(effect.accesses, [&](const Access& access) {
      if (!access.reads || !access.parameter->isPartlyUsed) return false;
      const ResolvedOperand& operand = outcome.resolved->operands[access.buffer];
      return operand.isInitialized && operand.uploadBytes < operand.requiredBytes;
    });
  });
}

Verdict computeVerdict(const CheckResult& outcome) {
  const AccessAnalysis& trace = *outcome.trace;
  if (isRejection(outcome.status)) return Verdict::rejected;
  const bool isUndefined = outcome.status != Status::success || trace.status != Status::success ||
                           !trace.hazards.empty() || !outcome.resolved->program.overflows.empty() ||
                           !outcome.fault.empty() || (outcome.kernel && outcome.kernel->isUndefined());
  if (isUndefined) return Verdict::undefined;
  const Index modelMismatchCount = sumOverOutputs(outcome, [&](const Comparison& output) {
    return !output.isAssigned ? output.mismatchCount
                              : output.modelMismatchCount + output.unwrittenCount + output.notCopiedCount;
  });
  if (modelMismatchCount > 0 || !outcome.paddingWritten.empty()) return Verdict::mismatch;
  if (sumOverOutputs(outcome, [](const Comparison& output) { return output.isMatch ? 0 : 1; }) > 0)
    return readsPartlyUsedShortUpload(outcome) ? Verdict::mismatch : Verdict::inaccurate;
  if (hasNothingToCompare(outcome)) return Verdict::consistent;
  return outcome.kernel && !outcome.kernel->skippedChecks.empty() ? Verdict::consistent : Verdict::match;
}

std::string formatMismatchCount(const CheckResult& outcome) {
  const Index mismatchCount =
      sumOverOutputs(outcome, [](const Comparison& output) { return output.isAssigned ? output.mismatchCount : 0; });
  const Index elementCount =
      sumOverOutputs(outcome, [](const Comparison& output) { return output.isAssigned ? output.elementCount : 0; });
  if (mismatchCount == 0) return "";
  return elementCount == 1
             ? "mismatch"
             : fmt::format("mismatch in {} of {}", formatInteger(mismatchCount), formatCount(elementCount, "element"));
}

std::string formatUndefinedSummary(const CheckResult& outcome) {
  if (!outcome.device.isGpu && !outcome.fault.empty()) return fmt::format("Undefined: the kernel {}.", outcome.fault);
  if (outcome.status == Status::timeout) return fmt::format("Undefined: the GPU gave {}.", outcome.fault);
  if (outcome.status == Status::crash)
    return outcome.device.isGpu && outcome.hasRun
               ? fmt::format("Undefined: the {} crashed ({}).", outcome.kernel ? "kernel" : "call", outcome.fault)
               : "Undefined: the call would crash.";
  if (!outcome.hasRun) return "Undefined, and not safe to run.";
  const std::string mismatchText = formatMismatchCount(outcome);
  return mismatchText.empty() ? "Undefined, although the values match."
                              : fmt::format("Undefined, with a {}.", mismatchText);
}

std::string formatSummary(const CheckResult& outcome) {
  const std::string mismatchText = formatMismatchCount(outcome);
  const Index elementCount = sumOverOutputs(outcome, [](const Comparison& output) { return output.elementCount; });
  const std::string_view observedPrefix = outcome.hasRun ? "The code matches, but the" : "The";
  const std::string_view correctness = outcome.kernel ? "The kernel has the right formula" : "The call is correct";
  switch (outcome.verdict) {
    case Verdict::rejected: return fmt::format("Rejected with {}.", getName(outcome.status));
    case Verdict::undefined: return formatUndefinedSummary(outcome);
    case Verdict::mismatch:
      if (mismatchText.empty()) return "The result matches, but the code changes other data.";
      return outcome.comparesObserved ? fmt::format("{} observed values have a {}.", observedPrefix, mismatchText)
                                      : fmt::format("M{}.", mismatchText.substr(1));
    case Verdict::inaccurate:
      if (outcome.comparesObserved) return fmt::format("{} observed values are inaccurate.", observedPrefix);
      return mismatchText.empty() || elementCount == 1
                 ? fmt::format("{}, but its result is numerically inaccurate.", correctness)
                 : fmt::format("{}, but its result has a {}.", correctness, mismatchText);
    case Verdict::consistent:
      if (hasNothingToCompare(outcome))
        return fmt::format("Only the reference is shown: {}. Add a kernel or observed values to compare with it.",
                           outcome.resolved->referenceOnlyReason);
      return "No fault was found." + (outcome.kernel ? outcome.kernel->formatSkippedChecks() : "");
    case Verdict::match: break;
  }
  if (elementCount == 0) return "Match: there is nothing to compute.";
  return elementCount == 1 ? "The result matches." : fmt::format("All {} match.", formatCount(elementCount, "element"));
}

}  // namespace

void assignVerdict(CheckResult& outcome) {
  outcome.verdict = computeVerdict(outcome);
  outcome.summary = formatSummary(outcome);
}

}  // namespace blascope

#include "engine/analysis/diagnose/kernel_repair.h"

#include <algorithm>
#include <set>

#include "engine/analysis/check/budget.h"
#include "engine/analysis/check/kernel_check_result.h"
#include "engine/analysis/diagnose/kernel_edits.h"
#include "engine/analysis/diagnose/kernel_hazard_findings.h"
#include "engine/analysis/diagnose/source_repair.h"
#include "engine/analysis/synthesis/nearest_call.h"
#include "engine/core/base/text.h"
#include "engine/device/cpu/cpu_simulator.h"

namespace blascope {
namespace {

/// Checks candidates on the case's device, within a limit on their total work.
class LaunchEvaluator {
 public:
  LaunchEvaluator(const CheckResult& outcome, Checker& checker)
      : checker_(checker), simulatorChecker_(Checker(simulator_).cloneWithCache()) {
    constexpr double gpuWorkloadBudget = 4e10, minRunCount = 3, maxRunCount = 100;
    const double workload = estimateWorkload(*outcome.resolved);
    remainingRunCount_ = static_cast<int>(std::clamp(gpuWorkloadBudget / workload, minRunCount, maxRunCount));
    // A correct grid may be far larger than this one, but it needs less than a warp instruction for each multiply-add.
    constexpr Index minTotalWork = 4'000'000, maxSmallCaseWork = 40'000'000;
    const Index ownWork = outcome.kernel->instructionCount;
    Index& runWork = simulator_.options.maxInstructions;
    runWork = std::min(runWork, std::max({ownWork > 0 ? minTotalWork / 4 : minTotalWork, 8 * ownWork,
                                          static_cast<Index>(std::min(workload, 1e18))}));
    maxTotalWork_ = std::max({minTotalWork, std::min(20 * ownWork, maxSmallCaseWork), runWork});
  }

  bool hasBudget() const { return remainingRunCount_ > 0 && simulator_.getInstructionCount() < maxTotalWork_; }

  CheckResultPtr checkCase(const Case& source, const TaskContext& task) {
    --remainingRunCount_;
    const bool isSimulated = checker_.getDevice().getInfo().capabilities.simulatesKernels;
    return (isSimulated ? simulatorChecker_ : checker_).check(source, task, {.matchOnly = true});
  }

 private:
  Checker& checker_;
  CpuDevice simulator_;
  Checker simulatorChecker_;
  int remainingRunCount_;
  Index maxTotalWork_;  ///< In warp instructions.
};

/// Applies the storage edits, with each of `edits` in turn.
std::optional<KernelRepair> repairLaunch(const CheckResult& outcome, std::vector<LaunchEdit> edits, Checker& checker,
                                         const TaskContext& task) {
  const ResolvedCase& resolved = *outcome.resolved;
  Fix fix{.repaired = resolved.toExplicitCase(), .before = resolved.program.code};
  std::vector<std::string> descriptions;
  for (const StorageEdit& edit : listKernelStorageEdits(outcome)) {
    edit.apply(fix.repaired.operands[edit.operand]);
    descriptions.push_back(formatPhrase(edit.description));
    fix.storageChanges.push_back(capitalize(descriptions.back()) + ".");
  }
  if (!descriptions.empty()) edits.insert(edits.begin(), LaunchEdit{});

  LaunchEvaluator evaluator(outcome, checker);
  std::set<std::string> triedCode;
  if (descriptions.empty()) triedCode.insert(fix.before);
  for (const LaunchEdit& edit : edits) {
    fix.after = fix.repaired.code = replaceSpans(fix.before, edit.replacements);
    if (!triedCode.insert(fix.after).second) continue;
    if (!evaluator.hasBudget()) break;
    try {
      const CheckResultPtr result = evaluator.checkCase(fix.repaired, task);
      if (result->status == Status::timeout && outcome.device.isGpu) break;  // Each costs seconds, and a restart.
      if (!isConvincingMatch(*result) || (result->kernel->partialLaunch && !edit.replacements.empty())) continue;
      fix.proof = formatKernelProof(*result);
    } catch (const InputError&) {
      continue;
    } catch (const DeviceError&) {
      break;
    }
    fix.isOneStorageChange = descriptions.size() == 1 && edit.description.empty();
    if (!edit.description.empty()) descriptions.push_back(edit.description);
    fix.summary = capitalize(formatList(descriptions)) + ".";
    return KernelRepair{std::move(fix), edit.cause};
  }
  return std::nullopt;
}

}  // namespace

std::vector<StorageEdit> listKernelStorageEdits(const CheckResult& outcome) {
  const ResolvedCase& resolved = *outcome.resolved;
  std::vector<StorageEdit> edits;
  std::set<int> visitedOperands;
  for (const Launch& launch : listActions<Launch>(resolved.program.steps)) {
    const Signature& signature = outcome.kernel->report.getSignature(launch.name);
    for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
      const int index = launch.arguments[i].buffer;
      if (index < 0 || !visitedOperands.insert(index).second) continue;
      const ResolvedOperand& operand = resolved.operands[index];
      if (operand.memory == MemorySpace::host && operand.view.shape == Shape{} && operand.pointers.empty())
        edits.push_back(makeMemoryEdit(resolved, index, MemorySpace::device, "where a kernel cannot access it"));
      const auto parameterType = findPointeeType(signature[i]);
      if (!parameterType || operand.isScratch() || !operand.pointers.empty() ||
          *parameterType == getTraits(operand.view.type).component)
        continue;
      const auto changeType = [type = *parameterType](Operand& editedOperand) { editedOperand.type = type; };
      const Phrase description{"store ", {operand.name}, fmt::format(" as {}", getTraits(*parameterType).cName)};
      const std::string cause = fmt::format("{} holds {}, but {} takes it as {}.", operand.name,
                                            getTraits(operand.view.type).cName, launch.name, signature[i]);
      edits.push_back({index, changeType, description, makeFinding(FindingKind::type, index, cause)});
    }
  }
  for (StorageEdit& edit : listRequiredEdits(outcome)) edits.push_back(std::move(edit));
  return edits;
}

std::optional<KernelRepair> repairKernelCase(const CheckResult& outcome, const KernelOutline& outline,
                                             const std::optional<InputComparison>& inputs, Checker& checker,
                                             const TaskContext& task) {
  if (outcome.verdict == Verdict::inaccurate) return std::nullopt;
  // Launch edits would each run as long.
  const std::optional<PartialLaunch>& partialLaunch = outcome.kernel->partialLaunch;
  if (outcome.status == Status::timeout || (partialLaunch && partialLaunch->runningThread))
    return repairKernelSource(outcome, outline, inputs, checker, task);
  // A launch can avoid a race in shared memory or a divergent barrier, but rarely causes one.
  const bool isUnsynchronized = std::ranges::any_of(outcome.kernel->faults, isSynchronizationFault);
  std::vector<LaunchEdit> edits, workarounds;
  for (LaunchEdit& edit : proposeLaunchEdits(outcome))
    // A sample of the blocks cannot show that a grid covers the output.
    if (!partialLaunch) (edit.isWorkaround || isUnsynchronized ? workarounds : edits).push_back(std::move(edit));
  if (auto repair = repairLaunch(outcome, edits, checker, task)) return repair;
  const bool isHostFault = outcome.kernel->report.failedLaunch >= 0 || !listKernelStorageEdits(outcome).empty();
  if (auto repair = isHostFault ? std::nullopt : repairKernelSource(outcome, outline, inputs, checker, task))
    return repair;
  return repairLaunch(outcome, workarounds, checker, task);
}

bool isConvincingMatch(const CheckResult& result) {
  const KernelCheckResult& kernel = *result.kernel;
  return !isFault(result.verdict) && !kernel.probe &&
         (!kernel.partialLaunch ||
          std::ranges::any_of(result.outputs, [](const Comparison& output) { return output.elementCount > 0; }));
}

std::string formatKernelProof(const CheckResult& result) {
  return fmt::format("Run on {}{}: {}.{}", result.device.isGpu ? "" : "the ", result.device.name,
                     result.kernel->partialLaunch
                         ? "no fault was found"
                         : (anyNode(result.resolved->specification, isNonlinear)
                                ? "it matches on this data and on random data"
                                : "it matches on this data, on small integers and on sparse fractions"),
                     result.kernel->formatSkippedChecks());
}

}  // namespace blascope

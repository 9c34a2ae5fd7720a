// Mutates correct calls of every routine, and measures the accuracy of the diagnosis. Usage: mutation-test [MUTANTS
// [SEED [show [ROUTINE]]]]; with "show", it prints each mutant that fails. ROUTINE starts the names of those to test.

#include <algorithm>
#include <ctime>
#include <mutex>

#include "engine/core/base/parallel.h"
#include "engine/core/base/text.h"
#include "engine/device/cpu/cpu_device.h"
#include "engine/math/reference/cpu_blas.h"
#include "engine/model/blas/lt_call.h"
#include "engine/model/case/case_file.h"
#include "engine/output/report/report.h"
#include "tests/mutation/mutation.h"
#include "tests/mutation/oracle.h"

namespace blascope {
namespace {

struct Mutant {
  MutationTarget target;
  std::vector<InjectedFault> faults;
};

struct Score {
  Index mutantCount = 0, detectedCount = 0, fixedCount = 0, singleFaultCount = 0, rankedFirstCount = 0;

  void operator+=(const Score& other) {
    mutantCount += other.mutantCount, detectedCount += other.detectedCount, fixedCount += other.fixedCount;
    singleFaultCount += other.singleFaultCount, rankedFirstCount += other.rankedFirstCount;
  }
};

struct Report {
  CheckResultPtr outcome;
  Diagnosis diagnosis;
  double milliseconds = 0;  ///< This thread's CPU time for the diagnosis alone.
};

double getThreadCpuMilliseconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

Report diagnoseCase(const Case& source) {
  const auto device = makeCpuDevice();
  Checker checker(*device);
  Report report{checker.check(source)};
  const double start = getThreadCpuMilliseconds();
  report.diagnosis = diagnose(*report.outcome, checker);
  report.milliseconds = getThreadCpuMilliseconds() - start;
  return report;
}

/// Each fault changes the result of the correct call, both alone and in combination.
std::optional<Mutant> makeMutant(const MutationTarget& correctCall, int faultCount, RandomGenerator& rng) {
  Mutant mutant{correctCall};
  try {
    for (int attempt = 0; attempt < 200 && std::ssize(mutant.faults) < faultCount; ++attempt) {
      MutationTarget singleFault = correctCall;
      RandomGenerator rngCopy = rng;
      if (!applyMutation(singleFault, rng) || matchesFormula(singleFault.toCase())) continue;
      if (const auto fault = applyMutation(mutant.target, rngCopy)) mutant.faults.push_back(*fault);
    }
    if (std::ssize(mutant.faults) == faultCount && !matchesFormula(mutant.target.toCase())) return mutant;
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the case is invalid, so another is drawn.
  }
  return std::nullopt;
}

bool preservesSpecification(const Case& mutatedCase, const Case& fixedCase, bool storageMayChange) {
  for (const Operand& before : mutatedCase.operands) {
    const Operand* after = fixedCase.findOperand(before.name);
    if (after == nullptr || after->shape != before.shape || after->fill != before.fill ||
        after->structure != before.structure || (!storageMayChange && *after != before))
      return false;
  }
  return fixedCase.mean == mutatedCase.mean && fixedCase.sizes == mutatedCase.sizes;
}

/// A classic int8 product needs each ld to be a multiple of 4, so an unpadded matrix is valid only at such sizes.
bool needsSizeMultiple(const Mutant& mutant, const Case& fixedCase) {
  return !mutant.target.routine->family->usesDescriptors &&
         std::ranges::any_of(fixedCase.operands, [](const Operand& operand) {
           return operand.type == ElementType::i8 && operand.order && operand.ld.empty();
         });
}

/// Checks the fix after serialization, on other data, and at sizes that the diagnosis never tries.
bool isCorrectFix(const Mutant& mutant, const Fix& fix) {
  if (!preservesSpecification(mutant.target.data, fix.repaired,
                              std::ranges::any_of(mutant.faults, &InjectedFault::inStorage)))
    return false;
  try {
    Case fixedCase = parseCase(formatCase(fix.repaired));
    ++fixedCase.seed;
    const int multiple = needsSizeMultiple(mutant, fixedCase) ? 4 : 1;
    return matchesFormula(fixedCase) && std::ranges::all_of(mutant.target.alternateSizes, [&](const Sizes& sizes) {
             for (const auto& [name, value] : sizes)
               fixedCase.setSize(name, std::to_string(std::stoi(value) * (name == "batchCount" ? 1 : multiple)));
             return matchesFormula(fixedCase);
           });
  } catch (const InputError&) {
    return false;
  }
}

bool isIdentifiedBy(const Finding& finding, const InjectedFault& fault, const ResolvedCase& resolved) {
  const auto containsItem = [](const auto& list, const auto& item) { return std::ranges::contains(list, item); };
  const auto isMutated = [&](const ArgumentRef& argument) { return containsItem(fault.arguments, argument.param); };
  return containsItem(fault.kinds, finding.kind) &&
         ((fault.arguments.empty() && fault.operands.empty()) || std::ranges::any_of(finding.arguments, isMutated) ||
          (finding.operand >= 0 && containsItem(fault.operands, resolved.names[finding.operand])));
}

Score computeScore(const Mutant& mutant, const Report& report) {
  const std::vector<Finding>& findings = report.diagnosis.findings;
  const bool isDetected =
      report.outcome->verdict < Verdict::inaccurate && !findings.empty() && !isNote(findings[0].kind);
  const bool isSingleFault = mutant.faults.size() == 1;
  const bool isFixed = report.diagnosis.fix && isCorrectFix(mutant, *report.diagnosis.fix);
  const bool isRankedFirst =
      isSingleFault && isDetected && isIdentifiedBy(findings[0], mutant.faults[0], *report.outcome->resolved);
  return {1, isDetected ? 1 : 0, isFixed ? 1 : 0, isSingleFault ? 1 : 0, isRankedFirst ? 1 : 0};
}

class MutationCounters {
 public:
  explicit MutationCounters(bool verbose) : verbose_(verbose) {}

  void addCorrectCall(const Case& source) {
    const Report report = diagnoseCase(source);
    const bool isClean = matchesFormula(source) && report.outcome->verdict == Verdict::match &&
                         std::ranges::all_of(report.diagnosis.findings, [](const Finding& finding) {
                           return isNote(finding.kind) && finding.kind != FindingKind::weakTest;
                         });
    const std::lock_guard lock(mutex_);
    if (!isClean) ++falsePositiveCount_, printFailure("false positive", source, report);
  }

  void addMutant(const Mutant& mutant, std::string_view family) {
    const Report report = diagnoseCase(mutant.target.toCase());
    const Score score = computeScore(mutant, report);
    const std::lock_guard lock(mutex_);
    total_ += score;
    byRoutine_[family] += score;
    byMutation_[score.singleFaultCount == 1 ? mutant.faults[0].mutation : "two at once"] += score;
    times_.push_back(report.milliseconds);
    std::string failures = score.detectedCount == 0 ? "missed " : "";
    if (score.fixedCount == 0) failures += report.diagnosis.fix ? "wrong-fix " : "no-fix ";
    if (score.rankedFirstCount < score.singleFaultCount) failures += "misnamed ";
    if (report.milliseconds > 50) failures += fmt::format("slow {:.0f} ms ", report.milliseconds);
    for (const InjectedFault& fault : mutant.faults)
      if (!failures.empty()) failures += fmt::format("[{}]", fault.mutation);
    if (!failures.empty()) printFailure(failures, mutant.target.toCase(), report);
  }

  bool printSummary() {
    for (const auto& [title, scores] : {std::pair{"Mutation", &byMutation_}, {"Routine", &byRoutine_}}) {
      fmt::print("\n{:<22}{:>8}{:>9}{:>9}{:>13}\n", title, "Mutants", "Caught", "Fixed", "Named first");
      for (const auto& [name, score] : *scores) printRow(name, score);
    }
    fmt::print("\n");
    printRow("All", total_);
    std::ranges::sort(times_);
    fmt::print("False positives on the {} correct calls: {}\n", formatInteger(total_.mutantCount), falsePositiveCount_);
    fmt::print("CPU time of a diagnosis: median {:.1f} ms, 99th percentile {:.1f} ms, longest {:.1f} ms\n",
               times_[times_.size() / 2], times_[times_.size() * 99 / 100], times_.back());
    // These are the rates that README.md states.
    return falsePositiveCount_ == 0 && total_.detectedCount == total_.mutantCount &&
           total_.fixedCount == total_.mutantCount && 1000 * total_.rankedFirstCount >= 999 * total_.singleFaultCount;
  }

 private:
  void printFailure(std::string_view fault, const Case& source, const Report& report) const {
    if (verbose_)
      fmt::print("==== {}\n{}{}", fault, formatCase(source), formatTextReport(*report.outcome, report.diagnosis));
  }

  static void printRow(std::string_view name, const Score& score) {
    const auto formatPercent = [](Index count, Index total) {
      return total == 0 ? "-" : fmt::format("{:.2f}%", 100 * static_cast<double>(count) / static_cast<double>(total));
    };
    fmt::print("{:<22}{:>8}{:>9}{:>9}{:>13}\n", name, score.mutantCount,
               formatPercent(score.detectedCount, score.mutantCount),
               formatPercent(score.fixedCount, score.mutantCount),
               formatPercent(score.rankedFirstCount, score.singleFaultCount));
  }

  const bool verbose_;
  std::mutex mutex_;
  Score total_;
  std::map<std::string_view, Score> byMutation_, byRoutine_;
  std::vector<double> times_;
  Index falsePositiveCount_ = 0;
};

/// cublasLtMatmul is repeated, since it has as many forms as several classic routines.
std::vector<const Routine*> listRoutines(std::string_view prefix) {
  std::vector<const Routine*> routines;
  for (const Routine& routine : getRoutines())
    if (routine.name.starts_with(prefix)) routines.insert(routines.end(), &routine == &getLtMatmul() ? 6 : 1, &routine);
  if (routines.empty()) throw InputError("no routine starts with {}", prefix);
  return routines;
}

void runMutant(const Routine& routine, Index mutantIndex, std::uint64_t seed, MutationCounters& counters) {
  RandomGenerator rng(computeStableHash(fmt::format("{} {}", seed, mutantIndex)));
  const int faultCount = rng.drawOneIn(3) ? 2 : 1;
  for (;;) {
    const MutationTarget correctCall = makeCorrectCall(routine, rng);
    matchesFormula(correctCall.toCase());  // Throws if the builder made an invalid case, which would loop forever.
    if (const auto mutant = makeMutant(correctCall, faultCount, rng)) {
      counters.addCorrectCall(correctCall.toCase());
      return counters.addMutant(*mutant, routine.family->name);
    }
  }
}

}  // namespace
}  // namespace blascope

int main(int argc, char** argv) try {
  using namespace blascope;
  const std::vector<std::string> args(argv + 1, argv + argc);
  const Index mutantCount = args.empty() ? 10'000 : std::max(1, std::stoi(args[0]));
  const std::uint64_t seed = args.size() < 2 ? 1 : std::stoull(args[1]);
  loadCpuBlas();
  MutationCounters counters(args.size() > 2);
  const std::vector<const Routine*> routines = listRoutines(args.size() > 3 ? args[3] : "");
  parallelFor(mutantCount, [&](Index mutantIndex) {
    runMutant(*routines[mutantIndex % std::ssize(routines)], mutantIndex, seed, counters);
  });
  return counters.printSummary() ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "mutation-test: {}\n", error.what());
  return 2;
}

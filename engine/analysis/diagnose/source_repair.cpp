#include "engine/analysis/diagnose/source_repair.h"

#include <algorithm>
#include <ranges>

#include "engine/analysis/diagnose/kernel_sizes.h"
#include "engine/analysis/diagnose/message_format.h"
#include "engine/analysis/diagnose/source_edits.h"
#include "engine/core/base/text.h"
#include "engine/core/base/transform.h"
#include "engine/device/cpu/cpu_simulator.h"

namespace blascope {
namespace {

/// One compilation takes about as long for a small batch of candidates as for one.
constexpr std::array<Index, 4> batchSizes{8, 24, 48, 80};
constexpr Index maxTotalSourceBytes = 256 << 10, maxSingleCompilationCount = 8, maxVerificationCount = 6;
// In warp instructions.
constexpr Index maxSearchWork = 40'000'000, maxScreeningWork = 1'000'000, maxVariantWork = 10'000'000;

/// The lines between the common first and last lines of two different sources.
KernelChange findKernelChange(std::string_view before, std::string_view after) {
  const auto splitLines = [](std::string_view text) {
    return transformToVector(std::vector(std::from_range, std::views::split(text, '\n')),
                             [](const auto& line) { return std::string(std::from_range, line); });
  };
  std::array sides{splitLines(before), splitLines(after)};
  const auto commonCount = std::ranges::mismatch(sides[0], sides[1]).in1 - sides[0].begin();
  for (auto& lines : sides) lines.erase(lines.begin(), lines.begin() + commonCount);
  while (!sides[0].empty() && !sides[1].empty() && sides[0].back() == sides[1].back())
    sides[0].pop_back(), sides[1].pop_back();
  std::size_t indentation = std::string::npos;
  for (const std::string& line : std::views::join(sides))
    indentation = std::min(indentation, line.find_first_not_of(" \t"));
  for (std::string& line : std::views::join(sides)) line.erase(0, indentation);
  return {static_cast<int>(commonCount) + 1, joinStrings(sides[0], "\n"), joinStrings(sides[1], "\n")};
}

std::string collapseWhitespace(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  const auto repeats = std::ranges::unique(text, [](char a, char b) { return a == ' ' && b == ' '; });
  text.erase(repeats.begin(), repeats.end());
  return text;
}

/// "Line 12 reads `B[k*K + col]`; the formula needs `B[k*N + col]`."
Finding makeIndexFinding(const ResolvedCase& resolved, const KernelOutline& outline, const SourceEdit& edit,
                         const std::optional<InputComparison>& inputs) {
  const Span context = outline.getSpan(edit.context);
  SourceEdit::Replacements replacements = edit.replacements;
  for (auto& [span, text] : replacements) span = {span.begin - context.begin, span.end - context.begin};
  const KernelOutline::Access* access = outline.findAccess(edit.context);
  const std::string written = outline.getText(edit.context);
  Finding finding{.kind = FindingKind::index, .kernelLines = {outline[edit.context.begin].line}};
  if (const int lastLine = outline[edit.context.end - 1].line; lastLine != finding.kernelLines[0])
    finding.kernelLines.push_back(lastLine);
  const bool hasExample = inputs && inputs->hasDifference();
  const std::vector<int>& lines = finding.kernelLines;
  const std::string_view verb = access == nullptr ? "has" : (access->isStore ? "writes" : "reads");
  finding.message = fmt::format("{} `{}`; the formula needs `{}`.{}",
                                lines.size() == 1 ? fmt::format("Line {} {}", lines[0], verb)
                                                  : fmt::format("Lines {} and {} have", lines[0], lines[1]),
                                collapseWhitespace(written), collapseWhitespace(replaceSpans(written, replacements)),
                                hasExample ? " So " + describeInputs(resolved, *inputs) : "");
  if (hasExample) {
    const inspect::MemoryElement& element = inputs->getFirstWrongElement();
    finding.operand = element.operand;
    finding.bytes = element.getByteRange();
  }
  return finding;
}

/// The lines that accessed memory, validly or not.
std::size_t countAccessLines(const CheckResult& result) {
  std::set<int> lines;
  for (const simulator::AccessCounters& counters : result.kernel->accessCounters.value())
    lines.insert(counters.location.line);
  for (const Hazard& hazard : result.trace->hazards)
    if (hazard.threads) lines.insert(hazard.threads->first.line);
  return lines.size();
}

class SourceSearch {
 public:
  SourceSearch(const CheckResult& outcome, Checker& checker, const TaskContext& task)
      : outcome_(outcome),
        resolved_(*outcome.resolved),
        deviceChecker_(checker),
        task_(task),
        screeningChecker_(Checker(simulator_).cloneWithCache()),
        variantChecker_(screeningChecker_.cloneWithCache()) {}

  struct Match {
    const SourceEdit* edit;
    std::string source, proof;
    bool matchesAtAllSizes;
  };

  /// Prefers an edit that matches at all the other sizes to one that matches at some.
  std::optional<Match> findMatch(std::span<const SourceEdit> edits) {
    if (!chooseScreeningCase()) return std::nullopt;
    variants_ = makeDistinctSizeVariants(resolved_, false);
    const Index sourceBytes = std::ssize(resolved_.source.kernel);
    edits = edits.first(std::min(std::ssize(edits), maxTotalSourceBytes / sourceBytes));
    std::optional<Match> best;
    for (const Index batchSize : batchSizes) {
      if (best || edits.empty() || !hasBudget()) break;
      const auto batch = edits.first(std::min(batchSize, std::ssize(edits)));
      edits = edits.subspan(batch.size());
      const std::vector<std::string> sources = transformToVector(
          batch, [&](const SourceEdit& edit) { return replaceSpans(resolved_.source.kernel, edit.replacements); });
      simulator_.getModules().compileVariants(resolved_.source.kernel, sources,
                                              listActions<Launch>(resolved_.program.steps), task_);
      for (const auto& [edit, source] : std::views::zip(batch, sources)) {
        std::optional<Match> match = hasBudget() ? testEdit(edit, source) : std::nullopt;
        if (match && match->matchesAtAllSizes) return match;
        if (!best) best = std::move(match);
      }
    }
    return best;
  }

 private:
  bool hasBudget() {
    return simulator_.getInstructionCount() + hostWork_ < maxWork_ && verificationCount_ < maxVerificationCount &&
           simulator_.getModules().getMissCount() <= maxSingleCompilationCount;
  }

  /// Null if the source does not compile, or the run shows a fault.
  CheckResultPtr checkSource(Checker& checker, ResolvedCase resolved, const std::string& source) {
    constexpr Index bytesPerInstruction = 16;
    resolved.source.kernel = source;
    for (const ResolvedOperand& operand : resolved.operands) hostWork_ += operand.allocBytes / bytesPerInstruction;
    try {
      const bool isVariant = &checker == &variantChecker_;
      CheckResultPtr result =
          checker.check(std::make_shared<const ResolvedCase>(std::move(resolved)), task_, {.matchOnly = !isVariant});
      // A variant's random terms may cancel by chance, which the probes tell from a mistake.
      const bool isOnlyRounding = isVariant && result->verdict == Verdict::inaccurate && !result->kernel->probe;
      return isOnlyRounding || isConvincingMatch(*result) ? result : nullptr;
    } catch (const InputError&) {
      return nullptr;
    } catch (const DeviceError&) {
      return nullptr;
    }
  }

  /// The cheapest run that shows the fault: at reduced sizes, on a sample of the blocks, or in full.
  bool chooseScreeningCase() {
    const Index instructionCount = outcome_.kernel->partialLaunch ? 0 : outcome_.kernel->instructionCount;
    const Index blockCount = std::max<Index>(1, getVolume(listActions<Launch>(resolved_.program.steps)[0].get().grid));
    // An edit may make a loop endless, and a correct kernel may run longer than this one.
    const Index maxBlockWork = std::max(maxScreeningWork, 4 * instructionCount / blockCount);
    const SimulationOptions sampled{maxBlockWork, maxBlockWork};
    const SimulationOptions complete{std::max(maxVariantWork, 4 * instructionCount), maxBlockWork};
    variantOptions_ = {std::max(maxVariantWork, 8 * maxBlockWork), 8 * maxBlockWork};
    const ResolvedCasePtr reduced = reduceSizes(resolved_);
    for (const auto& [candidate, options] : {std::pair{reduced, sampled},
                                             {outcome_.resolved, sampled},
                                             {reduced, complete},
                                             {outcome_.resolved, complete}}) {
      if (!candidate) continue;
      simulator_.options = screeningOptions_ = options;
      const Index previousWork = simulator_.getInstructionCount();
      const CheckResultPtr result = screeningChecker_.check(candidate, task_, {.matchOnly = true});
      if (!isFault(result->verdict)) continue;
      screeningCase_ = candidate;
      accessLineCount_ = countAccessLines(*result);
      maxWork_ = simulator_.getInstructionCount() +
                 std::max(maxSearchWork, 6 * (simulator_.getInstructionCount() - previousWork));
      return true;
    }
    return false;
  }

  /// The sizes of the `variants` at which `source` matches, and of those at which it does not.
  std::array<std::vector<std::string>, 2> runVariants(const std::vector<ResolvedCasePtr>& variants,
                                                      const std::string& source) {
    simulator_.options = variantOptions_;
    std::array<std::vector<std::string>, 2> sizes;
    for (const ResolvedCasePtr& variant : variants)
      sizes[checkSource(variantChecker_, *variant, source) ? 0 : 1].push_back(formatSizes(*variant));
    return sizes;
  }

  std::optional<Match> testEdit(const SourceEdit& edit, const std::string& source) {
    simulator_.options = screeningOptions_;
    if (edit.isAmbiguous && variants_.empty()) return std::nullopt;
    const CheckResultPtr screening = checkSource(screeningChecker_, *screeningCase_, source);
    // An edit that keeps a faulty access from ever running only hides it.
    if (!screening || (edit.kind != SourceEdit::Kind::independent && countAccessLines(*screening) < accessLineCount_))
      return std::nullopt;
    const bool needsVariants = edit.kind != SourceEdit::Kind::independent && !variants_.empty();
    auto [matchingSizes, failingSizes] =
        runVariants(needsVariants ? variants_ : std::vector<ResolvedCasePtr>(), source);
    if (needsVariants && matchingSizes.empty()) {
      const auto [matchingSmallerSizes, failingSmallerSizes] =
          runVariants(makeDistinctSizeVariants(resolved_, true), source);
      if (matchingSmallerSizes.empty() || !failingSmallerSizes.empty()) return std::nullopt;
      matchingSizes = matchingSmallerSizes;
    }
    // At multiples of the tile, any guard may pass.
    if (edit.kind == SourceEdit::Kind::guard && failingSizes.empty())
      if (const ResolvedCasePtr variant = makeRemainderVariant(resolved_)) {
        if (!checkSource(variantChecker_, *variant, source)) return std::nullopt;
        matchingSizes.push_back(formatSizes(*variant));
      }
    ++verificationCount_;
    const CheckResultPtr result = checkSource(deviceChecker_, resolved_, source);
    if (!result) return std::nullopt;
    std::string proof = formatKernelProof(*result);
    if (!matchingSizes.empty())
      proof += fmt::format(" It also matches at {}{}.", joinStrings(matchingSizes, "; at "),
                           outcome_.device.isGpu ? ", on the simulator" : "");
    if (!failingSizes.empty()) proof += fmt::format(" The code still fails at {}.", failingSizes[0]);
    return Match{&edit, source, proof, failingSizes.empty()};
  }

  const CheckResult& outcome_;
  const ResolvedCase& resolved_;
  Checker& deviceChecker_;
  const TaskContext& task_;
  CpuDevice simulator_;
  Checker screeningChecker_, variantChecker_;  ///< Each caches the data of its last case.
  ResolvedCasePtr screeningCase_;
  std::vector<ResolvedCasePtr> variants_;
  std::size_t accessLineCount_ = 0;  ///< In the screening case.
  SimulationOptions screeningOptions_, variantOptions_;
  Index maxWork_ = 0, hostWork_ = 0, verificationCount_ = 0;
};

}  // namespace

std::optional<KernelRepair> repairKernelSource(const CheckResult& outcome, const KernelOutline& outline,
                                               const std::optional<InputComparison>& inputs, Checker& checker,
                                               const TaskContext& task) try {
  const ResolvedCase& resolved = *outcome.resolved;
  if (std::ssize(resolved.source.kernel) * batchSizes[0] > maxTotalSourceBytes) return std::nullopt;
  const KernelEvidence evidence(outcome, outline, inputs);
  const std::vector<SourceEdit> edits = proposeSourceEdits(outline, evidence);
  // Right inputs may still be paired wrongly, but the arithmetic is the likelier cause.
  const Index editCount =
      evidence.getSymptoms().hasOnlyWrongArithmetic ? batchSizes[0] + batchSizes[1] : std::ssize(edits);
  const auto match = SourceSearch(outcome, checker, task).findMatch(edits | std::views::take(editCount));
  if (!match) return std::nullopt;
  KernelRepair repair{{.repaired = resolved.toExplicitCase(),
                       .before = resolved.program.code,
                       .after = resolved.program.code,
                       .summary = capitalize(collapseWhitespace(match->edit->description)) + ".",
                       .proof = match->proof,
                       .kernelChange = findKernelChange(resolved.source.kernel, match->source)}};
  repair.fix.repaired.kernel = match->source;
  // Where no value is wrong, the fault itself is the cause.
  const bool hasWrongValues =
      outcome.status == Status::success && !std::ranges::all_of(outcome.outputs, &Comparison::isMatch);
  if (match->edit->kind == SourceEdit::Kind::index && hasWrongValues)
    repair.cause = makeIndexFinding(resolved, outline, *match->edit, inputs);
  return repair;
} catch (const DeviceError&) {  // The simulator cannot run what the GPU ran.
  return std::nullopt;
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace blascope

#include <gmock/gmock.h>

#include <cstdlib>
#include <regex>

#include "engine/analysis/diagnose/diagnosis.h"
#include "engine/device/cpu/cpu_simulator.h"
#include "engine/model/case/case_file.h"
#include "engine/model/kernel/source.h"
#include "tests/support/random_generator.h"

// Injects one mistake into a correct kernel, and counts how often the diagnosis locates and fixes it. The mutations are
// regular expressions, and share no code with the search. BLASCOPE_MUTANTS and BLASCOPE_SEED configure the test.
namespace blascope {
namespace {

struct KernelMutation {
  std::string family, pattern;
  std::string replacement;  ///< "@" stands for a name from any subscript or comparison of the kernel.
};

const std::vector<KernelMutation> kernelMutations{
    {"index", R"((\[(?:[^\]\[;]*[ (])?)[a-zA-Z]\w*\b(?![.(]))", "$1@"},
    {"index", R"((\[(?:[^\]\[;]*[ (])?)[a-zA-Z]\w*\b(?![.(]))", "$1@"},
    {"index", R"(([*+] )[a-zA-Z]\w*\b(?![.(\[]))", "$1@"},
    {"index", R"((Idx)\.x)", "$1.y"},
    {"index", R"((Idx)\.y)", "$1.x"},
    {"index", R"(\[([^\]\[]+)\]\[([^\]\[]+)\])", "[$2][$1]"},
    {"index", R"( [*+] [\w.]+([\] ;]))", "$1"},
    {"index", R"((for \(\w+ \w+ = )0)", "$011"},
    {"index", R"((; \w+ < \w+);)", "$1 - 1;"},
    {"index", R"(\((\w+) \+ (\w+) - 1\) /)", "$1 /"},
    {"guard", R"( < )", " <= "},
    {"guard", R"( >= )", " > "},
    {"guard", R"(( (?:<|>=) )[a-zA-Z]\w*\b(?![.(]))", "$1@"},
    {"guard", R"(if \([^()]* (?:<|>=) [^()]*\) (return;)?)", ""},
    {"guard", R"( (?:&&|\|\|) [\w +*]+ (?:<|>=) \w+)", ""},
    {"barrier", R"(__syncthreads\(\);)", ""},
    {"barrier", R"(__syncthreads\(\);)", "if (threadIdx.x < 8) __syncthreads();"},
    {"barrier", R"(([^\n{}]*;)\n( *__syncthreads\(\);))", "$2\n$1"},
    {"barrier", R"(0xffffffff)", "0xffff"}};

std::vector<Case> loadCorrectKernels(Device& device) {
  std::vector<Case> cases;
  for (const char* name : {"kernel-gallery/right-thread-per-cell", "kernel-gallery/right-atomic-sum",
                           "kernel-gallery/right-transpose-1-naive", "kernel-gallery/right-transpose-3-padded",
                           "kernels/gemm-1-thread-per-cell", "kernels/gemm-2-shared-tiles",
                           "kernels/gemm-3-register-tiles", "kernels/row-sums", "kernels/transpose", "kernels/asum"})
    cases.push_back(readCase(fmt::format("resources/{}.toml", name)));
  for (const char* name : {"matmul-floor-tiles", "transpose-tile-index", "divergent-barrier", "shuffle-mask"}) {
    Checker checker(device);
    const auto outcome =
        checker.check(readCase(fmt::format("tests/engine/analysis/diagnose/kernel_mistakes/{}.toml", name)));
    cases.push_back(diagnose(*outcome, checker).fix.value().repaired);
  }
  for (Case& source : cases) source.kernel = std::regex_replace(source.kernel, std::regex(" *//.*"), "");
  return cases;
}

std::optional<std::smatch> pickMatch(const std::string& text, const std::string& pattern, RandomGenerator& rng) {
  const std::regex expression(pattern);
  const std::vector<std::smatch> matches(std::sregex_iterator(text.begin(), text.end(), expression), {});
  return matches.empty() ? std::nullopt : std::optional(matches[rng.drawInteger(0, std::ssize(matches) - 1)]);
}

/// Returns the mutated line, or 0 if the mutation does not apply.
int mutateKernel(std::string& kernel, const KernelMutation& mutation, RandomGenerator& rng) {
  const auto site = pickMatch(kernel, mutation.pattern, rng);
  if (!site) return 0;
  std::string replacement = site->format(mutation.replacement);
  if (replacement.ends_with('@'))
    replacement.replace(replacement.size() - 1, 1,
                        pickMatch(kernel, R"((?:\[| [<*+] )([a-zA-Z]\w*)\b(?![.(\[]))", rng).value().str(1));
  const auto line = static_cast<int>(std::count(kernel.cbegin(), (*site)[0].first, '\n')) + 1;
  kernel.replace(site->position(), site->length(), replacement);
  return line;
}

/// False if `fixed` fails at sizes that the search has not seen, at which `original` matches.
bool isFixGeneral(Case original, Case fixed, Device& device) {
  Index extent = 43;
  for (const auto& [name, value] : Sizes(original.sizes))
    if (name.size() == 1) original.setSize(name, std::to_string(extent += 29));
  fixed.sizes = original.sizes;
  return isFault(Checker(device).check(original)->verdict) || !isFault(Checker(device).check(fixed)->verdict);
}

struct MutationCounts {
  int mutants = 0, located = 0, fixed = 0, wronglyFixed = 0;
};

TEST(KernelMutationTest, LocatesAndFixesMostMistakes) {
  const auto readSetting = [](const char* name, int fallback) {
    const char* text = std::getenv(name);
    return text != nullptr ? std::stoi(text) : fallback;
  };
  const auto device = std::make_unique<CpuDevice>();
  device->options.maxBlockInstructions = 2'000'000;  // Some mutants loop for a long time.
  const std::vector<Case> cases = loadCorrectKernels(*device);
  RandomGenerator rng(readSetting("BLASCOPE_SEED", 1));
  std::map<std::string, MutationCounts> counts;
  while (counts["all"].mutants < readSetting("BLASCOPE_MUTANTS", 30)) {
    const Case& original = cases[rng.drawInteger(0, std::ssize(cases) - 1)];
    const KernelMutation& mutation = kernelMutations[rng.drawInteger(0, std::ssize(kernelMutations) - 1)];
    Case mutant = original;
    const int line = mutateKernel(mutant.kernel, mutation, rng);
    if (mutant == original) continue;
    Checker checker(*device);
    CheckResultPtr outcome;
    try {
      outcome = checker.check(mutant);
    } catch (const InputError&) {
      continue;
    }
    if (!isFault(outcome->verdict)) continue;
    const Diagnosis diagnosis = diagnose(*outcome, checker);
    // A missing barrier or early return has no line, so it is located by the fault that it allows.
    const Finding& first = diagnosis.findings.at(0);
    using enum FindingKind;
    const bool isLocated = mutation.family == "barrier" || getSourceLine(mutant.kernel, line).empty()
                               ? std::ranges::contains(std::array{race, barrier, overrun}, first.kind)
                               : std::ranges::contains(first.kernelLines, line);
    const bool isWronglyFixed = diagnosis.fix && !isFixGeneral(original, diagnosis.fix->repaired, *device);
    for (MutationCounts* total : {&counts["all"], &counts[mutation.family]}) {
      ++total->mutants;
      total->located += isLocated ? 1 : 0;
      total->fixed += diagnosis.fix && !isWronglyFixed ? 1 : 0;
      total->wronglyFixed += isWronglyFixed ? 1 : 0;
    }
    if (!isLocated || !diagnosis.fix || isWronglyFixed)
      fmt::print("{}{}, line {}: {}\n    was: {}\n    {}\n", isWronglyFixed ? "WRONG FIX " : "", original.title, line,
                 getSourceLine(mutant.kernel, line), getSourceLine(original.kernel, line), diagnosis.headline);
  }
  for (const auto& [family, total] : counts)
    fmt::print("{}: {} mutants, {} located, {} fixed, {} wrongly fixed\n", family, total.mutants, total.located,
               total.fixed, total.wronglyFixed);
  const MutationCounts& total = counts["all"];
  EXPECT_GE(total.located, 0.8 * total.mutants);
  EXPECT_GE(total.fixed, 0.8 * total.mutants);
  EXPECT_EQ(total.wronglyFixed, 0);
}

}  // namespace
}  // namespace blascope

#include "engine/analysis/diagnose/suspects.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "engine/analysis/synthesis/symbolic.h"
#include "engine/core/matrix/number.h"

namespace blascope {
namespace {

constexpr std::size_t maxShortSiteCount = 8;
constexpr std::size_t maxSuspectCount = 2;

/// Adds `sign` for each adjacent pair of factors in each term, keyed by its text and its operands' names. An error in a
/// long sum or product changes only the adjacent pairs.
using FactorPairCounts = std::map<std::array<std::string, 3>, Complex>;
void countFactorPairs(const Sum& sum, double sign, FactorPairCounts& counts) {
  for (const Term& term : sum) {
    std::vector<Factor> factors{Factor{}};
    factors.append_range(term.scalars);
    factors.append_range(term.chain);
    factors.emplace_back();
    for (const auto& [left, right] : factors | std::views::pairwise)
      counts[{left.toString() + " " + right.toString(), left.name, right.name}] +=
          sign * roundToType(ElementType::cf32, term.coefficient);
  }
}

class SiteRanking {
 public:
  explicit SiteRanking(const CheckResult& outcome)
      : outcome_(outcome),
        resolved_(*outcome.resolved),
        steps_(resolved_.program.steps),
        scores_(resolved_.program.sites.size()),
        readers_(resolved_.operands.size()),
        writers_(resolved_.operands.size()) {
    for (std::size_t step = 0; step < outcome.trace->effects.size(); ++step)
      for (const Effect& effect : outcome.trace->effects[step])
        for (const Access& access : effect.accesses) {
          if (access.reads && !access.literal) readers_[access.buffer].insert(steps_[step].site);
          if (access.writes) writers_[access.buffer].insert(steps_[step].site);
        }
  }

  /// Returns the call sites, most suspect first.
  std::vector<int> rankSites() {
    const AccessAnalysis& trace = *outcome_.trace;
    if (trace.failedStep >= 0) scores_[steps_[trace.failedStep].site] += 16;
    if (!trace.hazards.empty()) scores_[steps_[trace.hazards[0].step].site] += 16;
    const int output = findFirstWrongOutput();
    if (output >= 0) distributeScore(writers_[output], 4);
    scoreFormulas(output);
    auto sites = std::views::iota(0, static_cast<int>(scores_.size())) | std::ranges::to<std::vector>();
    std::ranges::stable_sort(sites, std::greater(), [&](int site) { return scores_[site]; });
    return sites;
  }

 private:
  void distributeScore(const std::set<int>& sites, double score) {
    for (const int site : sites) scores_[site] += score / static_cast<double>(sites.size());
  }

  /// The mismatching operand that the code completes first, or -1. Later ones may only inherit its error.
  int findFirstWrongOutput() const {
    int first = -1;
    for (const Comparison& output : outcome_.outputs)
      if (const std::set<int>& writers = writers_[output.operand];
          output.mismatchCount > 0 && !writers.empty() && (first < 0 || *writers.rbegin() < *writers_[first].rbegin()))
        first = output.operand;
    return first;
  }

  /// Scores the first call that accesses only part of an operand, or else the calls that read the operands at which the
  /// code's formula for `output` differs from the expected formula.
  void scoreFormulas(int output) {
    SymbolicState state(resolved_);
    for (const Step& step : std::span(steps_).first(outcome_.trace->effects.size()))
      if (step.isCall() && !state.apply(step.getCall())) return distributeScore({step.site}, 2);
    if (output < 0) return;
    FactorPairCounts counts;
    countFactorPairs(state.getValue(output), 1, counts);
    countFactorPairs(state.getExpectedValue(output), -1, counts);
    for (const auto& [pair, count] : counts)
      for (const std::string& name : {pair[1], pair[2]})
        if (const int operand = resolved_.findOperandIndex(name); operand >= 0 && count != 0.0)
          distributeScore(readers_[operand], 0.5);
  }

  const CheckResult& outcome_;
  const ResolvedCase& resolved_;
  const std::vector<Step>& steps_;
  std::vector<double> scores_;
  std::vector<std::set<int>> readers_, writers_;  ///< Call sites, indexed by operand.
};

}  // namespace

Suspects findSuspects(const CheckResult& outcome) {
  const ResolvedCase& resolved = *outcome.resolved;
  const std::size_t siteCount = resolved.program.sites.size();
  if (siteCount <= maxShortSiteCount)
    return {std::views::iota(0, static_cast<int>(siteCount)) | std::ranges::to<std::vector>(),
            std::vector(resolved.operands.size(), true)};
  Suspects suspects{SiteRanking(outcome).rankSites(), std::vector(resolved.operands.size(), false)};
  suspects.sites.resize(maxSuspectCount);
  for (const int site : suspects.sites)
    if (const Step* step = resolved.program.findFirstStep(site))
      for (const Argument& argument : step->getCall().arguments)
        if (argument.pointer.buffer >= 0) suspects.operands[argument.pointer.buffer] = true;
  return suspects;
}

}  // namespace blascope

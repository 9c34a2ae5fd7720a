// Measures the verdicts and patterns of diffTensors() on seeded pairs.
// Usage: diff-accuracy-test [SEED [PAIR_COUNT]]. It lists the misjudged pairs if SEED is given.
#include <fmt/core.h>

#include <map>
#include <mutex>

#include "engine/analysis/diff/tensor_diff.h"
#include "engine/core/base/parallel.h"
#include "tests/diff_accuracy/faults.h"

namespace blascope {
namespace {

struct AccuracyOptions {
  std::uint64_t seed = 1;
  Index pairCount = 10'000;
  bool listsMisjudgedPairs = false;
};

struct FaultCounters {
  Index pairCount = 0, caughtCount = 0, namedCount = 0, misnamedCount = 0;
};

void printPair(std::string_view label, std::string_view operation, const TensorDiff& diff) {
  fmt::print("{}: {}, {} {} against {}: {} {}\n", label, operation, formatExtents(diff.expected.getShape()),
             getName(diff.actual.getType()), getName(diff.expected.getType()), diff.summary,
             diff.findings.empty() ? "" : diff.findings[0].description.substr(0, 100));
}

Index countFalseAlarms(const AccuracyOptions& options) {
  std::atomic<Index> alarmCount = 0;
  parallelFor(options.pairCount, [&](Index index) {
    RandomGenerator rng(options.seed << 32 | index);
    const ResultPair pair = drawResultPair(rng, 2);
    const TensorDiff diff = diffTensors(storeTensor(pair.actual, pair.actualType, pair.shape),
                                        storeTensor(pair.expected, pair.expectedType, pair.shape));
    if (diff.verdict == Verdict::match) return;
    ++alarmCount;
    printPair("false alarm", pair.operation, diff);
  });
  return alarmCount;
}

/// By fault, and for all under the name "total".
std::map<std::string, FaultCounters> judgeFaultyPairs(const AccuracyOptions& options) {
  std::map<std::string, FaultCounters> countersByFault;
  std::mutex mutex;
  parallelFor(options.pairCount, [&](Index index) {
    RandomGenerator rng(~(options.seed << 32 | index));
    const FaultyPair pair = drawFaultyPair(rng);
    const TensorDiff diff = diffTensors(pair.actual, pair.expected);
    const bool isCaught = diff.verdict != Verdict::match;
    const bool isNamed = isCaught && std::ranges::contains(pair.kinds, diff.findings[0].kind);
    const std::lock_guard lock(mutex);
    if (!isNamed && options.listsMisjudgedPairs) printPair(pair.fault, pair.operation, diff);
    for (FaultCounters* counters : {&countersByFault[pair.fault], &countersByFault["total"]}) {
      ++counters->pairCount;
      counters->caughtCount += isCaught ? 1 : 0;
      counters->namedCount += isNamed ? 1 : 0;
      counters->misnamedCount += isCaught && !isNamed && diff.findings[0].kind != PatternKind::unexplained ? 1 : 0;
    }
  });
  return countersByFault;
}

}  // namespace
}  // namespace blascope

int main(int argc, char** argv) {
  using namespace blascope;
  AccuracyOptions options{.listsMisjudgedPairs = argc > 1};
  if (argc > 1) options.seed = std::stoull(argv[1]);
  if (argc > 2) options.pairCount = std::stoll(argv[2]);
  const Index alarmCount = countFalseAlarms(options);
  const auto countersByFault = judgeFaultyPairs(options);
  fmt::print("{} false alarms in {} correct pairs\n{:22}{:>8}{:>8}{:>8}{:>10}\n", alarmCount, options.pairCount,
             "Fault", "Pairs", "Caught", "Named", "Misnamed");
  for (const auto& [fault, counters] : countersByFault)
    fmt::print("{:22}{:8}{:8}{:8}{:10}\n", fault, counters.pairCount, counters.caughtCount, counters.namedCount,
               counters.misnamedCount);
  const FaultCounters& total = countersByFault.at("total");
  return alarmCount == 0 && 100 * total.caughtCount >= 99 * total.pairCount &&
                 100 * total.namedCount >= 95 * total.pairCount
             ? 0
             : 1;
}

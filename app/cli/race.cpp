#include "app/cli/race.h"

#include <algorithm>

#include "app/case_input.h"
#include "app/exit_status.h"
#include "engine/analysis/benchmark/benchmark_result_file.h"
#include "engine/analysis/benchmark/speed_comparison.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/math/reference/cpu_blas.h"

namespace blascope {
namespace {

BenchmarkCandidate makeCandidate(const RaceCommand& command) {
  return runWithCaseFile(command.file, [&](const Case& source) -> BenchmarkCandidate {
    if (!resolveCase(source)->program.hasLaunches()) throw InputError("the code launches no kernel to benchmark");
    const std::string sizes = command.sizes.empty() ? chooseBenchmarkSizes(source) : command.sizes;
    return {sizes.empty() ? "At its own sizes" : sizes, source, sizes};
  });
}

}  // namespace

int runRace(const RaceCommand& command) {
  loadCpuBlas();
  const std::vector<BenchmarkCandidate> candidates =
      command.file.empty() ? getBuiltInCandidates() : std::vector{makeCandidate(command)};
  const BenchmarkResult benchmark = compareWithCublas(candidates, *openDevice(command.device.toDeviceChoice()));
  fmt::print("{}", command.json ? formatBenchmarkJson(benchmark) : formatComparisonTable(benchmark));
  const auto hasSpeedup = [](const SpeedComparison& comparison) { return comparison.computeSpeedup() > 0; };
  return std::ranges::all_of(getComparisons(benchmark), hasSpeedup) ? exitMatch : exitOtherVerdict;
}

}  // namespace blascope

#include "app/cli/bench.h"

#include <unistd.h>

#include <algorithm>

#include "app/case_input.h"
#include "app/exit_status.h"
#include "engine/analysis/benchmark/bench.h"
#include "engine/analysis/benchmark/benchmark_result_file.h"
#include "engine/math/reference/cpu_blas.h"

namespace blascope {

int runBench(const BenchCommand& command) {
  loadCpuBlas();
  BenchOptions options{command.sweep, command.size, command.milliseconds, !command.noCpu, command.roofline};
  const BenchmarkResult benchmark = runWithCaseFile(command.file, [&](const Case& source) {
    const std::size_t pointCount = parseSweep(command.sweep, source).values.size();
    const std::unique_ptr<Device> device = openDevice(command.device.toDeviceChoice());
    if (!device->getInfo().capabilities.measuresTime)
      fmt::print(stderr, "blascope: no GPU is in use ({}), so there are no GPU times\n", device->getInfo().detail);
    if (isatty(STDERR_FILENO) != 0)
      options.onPoint = [&](const BenchmarkResult& partialResult) {
        fmt::print(stderr, "\r\033[K");
        if (partialResult.points.size() < pointCount)
          fmt::print(stderr, "{} of {} points", partialResult.points.size(), pointCount);
      };
    return runBench(source, *device, options);
  });
  fmt::print("{}", command.json ? formatBenchmarkJson(benchmark)
                                : (command.csv ? formatBenchmarkCsv(benchmark) : formatBenchmarkTable(benchmark)));
  const bool allMatch = std::ranges::all_of(benchmark.points, [](const BenchmarkPoint& point) {
    return point.check == BenchmarkPoint::CheckStatus::match || point.check == BenchmarkPoint::CheckStatus::sampled;
  });
  return allMatch ? exitMatch : exitOtherVerdict;
}

}  // namespace blascope

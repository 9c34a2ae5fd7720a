#include <fmt/format.h>

#include <atomic>
#include <fstream>
#include <future>

#include "engine/core/base/stopwatch.h"
#include "engine/device/cpu/cpu_device.h"
#include "engine/model/blas/legality.h"
#include "tests/gpu/gpu_test.h"
#include "tests/gpu/merged_request.h"
#include "tests/support/random_algorithm_input.h"
#include "tests/support/random_call_digest.h"

namespace blascope {
namespace {

/// The library's results for one routine, and the calls on which the model differs.
struct RoutineComparison {
  std::vector<std::string> digests;
  std::vector<std::string> disagreements;
  int nanTimesZeroCount = 0, missingKernelCount = 0, roundingCount = 0, defectCount = 0;
};

RoutineComparison compareRoutine(const Routine& routine, Device& gpu, const Stopwatch& stopwatch) {
  constexpr int chunkSize = 50, maxCrashCount = 2;
  constexpr double maxMilliseconds = 180'000;
  // Routines with type parameters have far more argument combinations.
  const int iterationCount = routine.family->hasUnlistedTypes() ? 4000 : 600;
  const auto model = makeCpuDevice();
  RoutineComparison comparison;
  int crashCount = 0;
  for (int first = 0;
       first < iterationCount && crashCount < maxCrashCount && stopwatch.getElapsedMilliseconds() < maxMilliseconds;
       first += chunkSize) {
    std::vector<RandomCall> randomCalls;
    for (int iteration = first; iteration < first + chunkSize; ++iteration)
      randomCalls.push_back(makeRandomCall(routine, iteration));
    const std::vector<RunResult> results = runMerged(gpu, randomCalls);
    for (int i = 0; i < chunkSize; ++i) {
      const RunResult modelResult = model->run(randomCalls[i].request, {});
      const bool isDefect = results[i].status == Status::crash && hasLibraryDefect(randomCalls[i]);
      if (results[i].status < Status::success && !isDefect) ++crashCount;
      std::string& digest = comparison.digests.emplace_back(computeDigest(randomCalls[i], results[i]));
      if (digest == computeDigest(randomCalls[i], modelResult)) continue;
      const bool isNanTimesZero =
          randomCalls[i].mayMultiplyNanByZero && differOnlyInNan(randomCalls[i], modelResult, results[i]);
      const bool isMissingKernel =
          results[i].status == Status::notSupported && findPossibleRejection(randomCalls[i].getCall());
      const bool isRounding = (usesAlgorithm(*routine.family) || routine.family->name == "nrm2Ex") &&
                              differOnlyInRounding(randomCalls[i], modelResult, results[i]);
      comparison.roundingCount += isRounding ? 1 : 0;
      comparison.nanTimesZeroCount += isNanTimesZero ? 1 : 0;
      comparison.missingKernelCount += isMissingKernel ? 1 : 0;
      comparison.defectCount += isDefect ? 1 : 0;
      if (isNanTimesZero || isMissingKernel || isRounding || isDefect)
        digest = kernelDependent;
      else
        comparison.disagreements.push_back(fmt::format("#{} {} | {}", first + i, formatRandomCall(randomCalls[i]),
                                                       formatDifferences(randomCalls[i], modelResult, results[i])));
    }
  }
  EXPECT_EQ(std::ssize(comparison.digests), iterationCount) << routine.name << " crashed too often, or time ran out";
  return comparison;
}

void writeRecord(const std::string& directory, const DeviceInfo& info,
                 const std::vector<RoutineComparison>& comparisons) {
  std::ofstream record(directory + "/cublas_record.txt");
  std::ofstream details(directory + "/disagreements.txt");
  record << fmt::format("# {}, {}\n", info.name, info.detail);
  for (const Routine& routine : getClassicRoutines()) {
    const std::span digests = comparisons[routine.id].digests;
    record << fmt::format("{} {}\n", routine.name, fmt::join(digests.first(digests.size() / 5), " "));
    for (const std::string& line : comparisons[routine.id].disagreements) details << line << '\n';
  }
}

TEST_F(GpuTest, ModelAndLibraryAgreeOnRandomCalls) {
  std::vector<RoutineComparison> comparisons(getClassicRoutines().size());
  std::atomic<Index> remainingCount = std::ssize(comparisons);
  const Stopwatch stopwatch;
  const auto runWorker = [&] {
    const auto device = openDevice({.kind = DeviceChoice::Kind::gpu, .timeoutSeconds = 60});
    for (Index id = --remainingCount; id >= 0; id = --remainingCount)
      comparisons[id] = compareRoutine(getClassicRoutines()[id], *device, stopwatch);
  };
  std::array<std::future<void>, 6> workers;  // Most of the time is spent loading kernels, on the host.
  for (auto& worker : workers) worker = std::async(std::launch::async, runWorker);
  for (auto& worker : workers) EXPECT_NO_THROW(worker.get());
  if (const char* directory = std::getenv("BLASCOPE_RECORD")) writeRecord(directory, gpu->getInfo(), comparisons);

  std::size_t callCount = 0, nanTimesZeroCount = 0, missingKernelCount = 0, roundingCount = 0, defectCount = 0;
  for (const RoutineComparison& comparison : comparisons) {
    callCount += comparison.digests.size();
    nanTimesZeroCount += comparison.nanTimesZeroCount;
    missingKernelCount += comparison.missingKernelCount;
    roundingCount += comparison.roundingCount;
    defectCount += comparison.defectCount;
    EXPECT_EQ(comparison.disagreements.size(), 0) << "The first: " << comparison.disagreements.front();
  }
  EXPECT_LT(nanTimesZeroCount + missingKernelCount + roundingCount + defectCount, callCount / 50);
  EXPECT_GE(callCount, 100'000);
  fmt::print(
      "{} calls on {}, {}. In {} a NaN met a zero, {} found no int8 kernel, {} differed by rounding, "
      "and {} met a known library defect.\n",
      callCount, gpu->getInfo().name, gpu->getInfo().detail, nanTimesZeroCount, missingKernelCount, roundingCount,
      defectCount);
}

}  // namespace
}  // namespace blascope

#include <fmt/core.h>

#include <atomic>
#include <fstream>
#include <future>

#include "engine/core/base/stopwatch.h"
#include "engine/device/cpu/cpu_device.h"
#include "engine/model/blas/legality.h"
#include "tests/gpu/gpu_test.h"
#include "tests/gpu/merged_request.h"
#include "tests/support/random_lt_call.h"

namespace blascope {
namespace {

struct LtAnswer {
  std::string record;      ///< Empty if the call was not run.
  std::string difference;  ///< Empty if the model agrees.
  bool isMissingKernel = false, isLibraryDefect = false;
};

/// A rejection ends a merged request, so the calls that the model rejects run alone.
void compareLtCalls(int first, std::span<LtAnswer> answers, Device& gpu) {
  const auto model = makeCpuDevice();
  std::vector<RandomCall> randomCalls, legalCalls;
  for (int i = 0; i < std::ssize(answers); ++i)
    if (!findRejection(randomCalls.emplace_back(makeRandomLtCall(first + i)).getCall()))
      legalCalls.push_back(randomCalls.back());
  const std::vector<RunResult> legalResults = runMerged(gpu, legalCalls);
  auto nextLegalResult = legalResults.begin();
  for (int i = 0; i < std::ssize(answers); ++i) {
    const RandomCall& randomCall = randomCalls[i];
    const Call& call = randomCall.getCall();
    const RunResult result = findRejection(call) ? runMerged(gpu, {&randomCall, 1})[0] : *nextLegalResult++;
    answers[i] = {formatChecksum(computeChecksum(randomCall, result)), "",
                  result.status == Status::notSupported && findPossibleRejection(call)};
    const std::string difference = formatLtDifferences(randomCall, model->run(randomCall.request, {}), result);
    answers[i].isLibraryDefect = !difference.empty() && !isRejection(result.status) && hasLibraryDefect(randomCall);
    if (!difference.empty() && !answers[i].isMissingKernel && !answers[i].isLibraryDefect)
      answers[i].difference = fmt::format("#{} {} | {}", first + i, formatLtCall(call), difference);
  }
}

void writeLtRecord(const std::string& directory, const DeviceInfo& info, int firstIteration,
                   std::span<const LtAnswer> answers) {
  std::ofstream record(directory + "/cublaslt_record.txt"), details(directory + "/lt_disagreements.txt");
  record << fmt::format("# {}, {}", info.name, info.detail);
  for (std::size_t i = 0; i < answers.size() && !answers[i].record.empty(); ++i) {
    if (i % 20 == 0) record << '\n' << firstIteration + i;
    record << ' ' << answers[i].record;
    if (!answers[i].difference.empty()) details << answers[i].difference << '\n';
  }
  record << '\n';
}

TEST_F(GpuTest, ModelAndLibraryAgreeOnRandomLtCalls) {
  constexpr int callCount = 24'000, chunkSize = 40;
  constexpr double maxMilliseconds = 300'000;
  const char* const seed = std::getenv("BLASCOPE_SEED");
  const int firstIteration = seed == nullptr ? 0 : std::stoi(seed) * callCount;
  std::vector<LtAnswer> answers(callCount);
  std::atomic<int> nextCall = 0;
  const Stopwatch stopwatch;
  const auto runWorker = [&] {
    const auto device = openDevice({.kind = DeviceChoice::Kind::gpu, .timeoutSeconds = 40});
    while (stopwatch.getElapsedMilliseconds() < maxMilliseconds)
      if (const int first = nextCall.fetch_add(chunkSize); first < callCount)
        compareLtCalls(firstIteration + first, std::span(answers).subspan(first, chunkSize), *device);
      else
        break;
  };
  std::array<std::future<void>, 6> workers;
  for (auto& worker : workers) worker = std::async(std::launch::async, runWorker);
  for (auto& worker : workers) EXPECT_NO_THROW(worker.get());
  if (const char* directory = std::getenv("BLASCOPE_RECORD"))
    writeLtRecord(directory, gpu->getInfo(), firstIteration, answers);

  const auto differs = [](const LtAnswer& answer) { return !answer.difference.empty(); };
  const Index missingKernelCount = std::ranges::count_if(answers, &LtAnswer::isMissingKernel);
  const Index runCount = callCount - std::ranges::count(answers, "", &LtAnswer::record);
  const Index rejectedCount =
      std::ranges::count_if(answers, [](const LtAnswer& answer) { return answer.record.starts_with('!'); });
  EXPECT_EQ(runCount, callCount) << "The time limit expired";
  EXPECT_EQ(std::ranges::count_if(answers, differs), 0) << std::ranges::find_if(answers, differs)->difference;
  const Index defectCount = std::ranges::count_if(answers, &LtAnswer::isLibraryDefect);
  EXPECT_LT(missingKernelCount + defectCount, callCount / 50);
  fmt::print("{} cublasLt calls on {}, {}. {} were rejected, {} found no kernel, and {} met a known library defect.\n",
             runCount, gpu->getInfo().name, gpu->getInfo().detail, rejectedCount, missingKernelCount, defectCount);
}

}  // namespace
}  // namespace blascope

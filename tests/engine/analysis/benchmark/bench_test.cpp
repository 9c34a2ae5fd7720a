#include "engine/analysis/benchmark/benchmark_result_file.h"
#include "engine/analysis/benchmark/layout_note.h"
#include "engine/analysis/check/checker.h"
#include "engine/model/case/case_file.h"
#include "tests/engine/analysis/benchmark/timing_support.h"

namespace blascope {
namespace {

using testing::HasSubstr;

TEST(SampleSeries, StopsOnceTenSamplesConverge) {
  SampleSeries steady(1e9);
  SampleSeries noisy(1e9);
  while (steady.needsMoreSamples()) steady.addSample(2);
  for (int i = 0; noisy.needsMoreSamples(); ++i) noisy.addSample(1 + i % 2);
  EXPECT_EQ(steady.getStatistics().count, 10);
  EXPECT_EQ(noisy.getStatistics().count, SampleSeries::maxCount);
  EXPECT_EQ(noisy.getStatistics().p10, 1);
  EXPECT_EQ(noisy.getStatistics().p90, 2);
}

TEST(SampleSeries, DropsThrottledSamplesUnlessThereAreNoOthers) {
  SampleSeries series(-1);
  while (series.needsMoreSamples()) series.addSample(9, true);
  EXPECT_EQ(series.getStatistics().median, 9);
  for (const double time : {1, 2, 3}) series.addSample(time);
  EXPECT_EQ(series.getStatistics().median, 2);
  EXPECT_EQ(series.getThrottledCount(), 3);
}

TEST(Bench, IgnoresTimesFromNonGpuDevice) {
  ScriptedGpu device;
  device.deviceInfo = {.name = "CPU model"};
  const BenchmarkResult benchmark =
      runBench(makeTimingCase("sgemm"), device, {.sweep = "size=8,16", .milliseconds = 1, .measurePeaks = true});
  for (const BenchmarkPoint& point : benchmark.points) {
    EXPECT_FALSE(point.isTimed());
    EXPECT_GT(point.cpu.count, 0);
    EXPECT_EQ(point.check, BenchmarkPoint::CheckStatus::match);
  }
  EXPECT_EQ(benchmark.peaks.bytesPerSecond, 0);
}

TEST(Bench, RestoresUpdatedBuffersAndCopiesUsedOperands) {
  ScriptedGpu device;
  runBench(makeTimingCase("saxpy"), device, {.size = "10", .timeCpu = false});
  runBench(makeTimingCase("sgemm"), device, {.size = "10", .timeCpu = false});
  ASSERT_EQ(device.requests.size(), 2U);
  EXPECT_THAT(device.requests[0].sampling.restoredBuffers, testing::ElementsAre(1));
  EXPECT_THAT(device.requests[1].sampling.restoredBuffers, testing::IsEmpty());
  EXPECT_THAT(device.requests[1].sampling.uploadSizes, testing::ElementsAre(400, 400));
  EXPECT_THAT(device.requests[1].sampling.downloadSizes, testing::ElementsAre(400));
}

TEST(Bench, MarksMismatchedAndFailedPoints) {
  Case source = makeTimingCase("sgemm", {{"m", "4"}, {"k", "4"}});
  source.code = "cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, m, n, 4, 1, A, m, B, k, 0, C, m);";
  ScriptedGpu device;
  const BenchmarkResult benchmark = runBench(source, device, {.sweep = "k=-1,2,4,6", .timeCpu = false});
  std::vector<std::string_view> checks;
  for (const BenchmarkPoint& point : benchmark.points) checks.push_back(getName(point.check));
  EXPECT_THAT(checks, testing::ElementsAre("failed", "failed", "right", "wrong"));
  EXPECT_THAT(benchmark.points[0].note, HasSubstr("negative"));
  EXPECT_THAT(benchmark.points[1].note, HasSubstr("Rejected"));
}

TEST(Bench, BothChecksFindAMissingTile) {
  const ResolvedCasePtr resolved = resolveCase(makeTimingCase("sgemm", {{"m", "384"}, {"n", "384"}, {"k", "32"}}));
  for (const bool isSampled : {false, true}) {
    const MeasureOptions options{.samplingFlopThreshold = isSampled ? 0 : 1e18};
    ScriptedGpu device;
    EXPECT_EQ(measureCase(resolved, device, options, {}).point.check,
              isSampled ? BenchmarkPoint::CheckStatus::sampled : BenchmarkPoint::CheckStatus::match);
    device.corruptResult = [](RunResult& result) {
      const auto corrupted = HostBuffer::allocate(result.outputBuffers[2]->size());
      copyBytes(result.outputBuffers[2]->getBytes(), corrupted->data());
      for (Index col = 256; col < 384; ++col) std::fill_n(corrupted->as<float>() + col * 384 + 128, 128, 0);
      result.outputBuffers[2] = corrupted;
    };
    EXPECT_EQ(measureCase(resolved, device, options, {}).point.check, BenchmarkPoint::CheckStatus::mismatch);
  }
}

TEST(Bench, StopsWhenCancelled) {
  ScriptedGpu device;
  TaskContext task;
  const BenchOptions options{
      .sweep = "n=1:9", .timeCpu = false, .onPoint = [&](const BenchmarkResult&) { task.abort(); }};
  EXPECT_THROW(runBench(makeTimingCase("sgemm"), device, options, task), Cancelled);
  EXPECT_EQ(device.requests.size(), 1U);
}

TEST(Bench, RanksThePrecisionsByTheirErrors) {
  const auto device = openDevice({DeviceChoice::Kind::cpu});
  const BenchmarkResult benchmark =
      runBench(makeDefaultCase(), *device, {.sweep = "precision", .size = "48", .timeCpu = false});
  std::vector<double> errors;
  for (const BenchmarkPoint& point : benchmark.points)
    errors.push_back(point.errors.value_or(ErrorMap{.rmsError = 1}).rmsError);
  const auto isNearRoundoff = [](double roundoff) {
    return testing::AllOf(testing::Gt(roundoff / 4), testing::Lt(2 * roundoff));
  };
  EXPECT_THAT(errors, testing::ElementsAre(testing::Lt(1e-14), testing::Lt(1e-14), isNearRoundoff(0x1p-24),
                                           isNearRoundoff(0x1p-24), isNearRoundoff(0x1p-11), isNearRoundoff(0x1p-11),
                                           isNearRoundoff(0x1p-8), isNearRoundoff(0x1p-4)));
  for (const BenchmarkPoint& point : benchmark.points) {
    EXPECT_EQ(point.precision, point.value);
    EXPECT_EQ(point.check, BenchmarkPoint::CheckStatus::match) << point.value << point.note;
  }
  EXPECT_EQ(benchmark.points.back().routine, "cublasLtMatmul");
  EXPECT_THAT(formatBenchmarkTable(benchmark), HasSubstr("not emulated"));
}

TEST(BenchmarkResult, FindsTheGpuCpuCrossover) {
  BenchmarkResult benchmark{.sweep = "n=10,1000"};
  for (const auto& [value, cpu] : {std::pair{"10", 0.1}, {"1000", 10.0}})
    benchmark.points.push_back({.value = value,
                                .check = BenchmarkPoint::CheckStatus::match,
                                .gpu = {.cold = {.median = 1, .count = 10}, .pageable = {20, 20}},
                                .cpu = {.median = cpu, .count = 10}});
  EXPECT_NEAR(findCrossover(benchmark, nullptr).value, 100, 1e-9);
  EXPECT_EQ(findCrossover(benchmark, &Samples::pageable).kind, Crossover::Kind::never);
  EXPECT_EQ(findCrossover(benchmark, &Samples::pinned).kind, Crossover::Kind::unknown);
  EXPECT_THAT(formatCrossover(benchmark), HasSubstr("n ≈ 100"));
}

TEST(BenchmarkResult, RoundTripsThroughJsonAndACaseFile) {
  ScriptedGpu device;
  Case source = resolveCase(makeTimingCase("sgemm"))->toExplicitCase();
  source.recording = formatBenchmarkJson(runBench(source, device, {.sweep = "precision=f32,f16", .milliseconds = 1}));
  const Case reopened = parseCase(formatCase(source));
  const BenchmarkResult benchmark = parseBenchmarkJson(reopened.recording);
  EXPECT_EQ(formatBenchmarkJson(benchmark), source.recording);
  EXPECT_EQ(benchmark.device.name, "Scripted GPU");
  EXPECT_TRUE(isBenchmarkOfCase(benchmark, reopened));
  EXPECT_TRUE(isBenchmarkOfCase(benchmark, makePointCase(benchmark, 1)));
  source.setSize("m", "5");
  EXPECT_FALSE(isBenchmarkOfCase(benchmark, source));
  EXPECT_THROW(parseBenchmarkJson(R"({"format": 1})"), InputError);
}

TEST(BenchmarkResult, CsvNamesItsSourceAndEscapesText) {
  ScriptedGpu device;
  device.deviceInfo.name = R"(=GPU("a"))";
  const std::string csv = formatBenchmarkCsv(runBench(makeTimingCase("sgemm"), device, {.timeCpu = false}));
  EXPECT_THAT(csv, HasSubstr(R"csv(,"'=GPU(""a"")","driver 1",)csv"));
  EXPECT_THAT(csv, HasSubstr("L2 flushed"));
}

class LayoutNote : public testing::Test {
 protected:
  std::optional<Finding> findWarningForLd(const std::string& ld, bool tf32, double slowdown) {
    Case source = makeTimingCase("sgemm", {{"m", "1024"}, {"n", "1"}, {"k", "1024"}});
    source.operation = Operation{.tf32 = tf32};
    source.findOperand("A")->ld = ld;
    device.getTime = [=](const RunRequest& request) {
      return request.steps[0].getCall().getInteger(Param::lda) % 4 == 0 ? 1 : slowdown;
    };
    const CheckResultPtr outcome = Checker(device).check(source);
    device.requests.clear();
    return findLayoutWarning(*outcome, device);
  }
  ScriptedGpu device;
};

TEST_F(LayoutNote, ReportsTheMeasuredSpeedup) {
  const Finding note = findWarningForLd("1025", true, 2.8).value_or(Finding{});
  EXPECT_EQ(note.kind, FindingKind::performance);
  EXPECT_THAT(formatMessage(note), HasSubstr("2.8× slower"));
  EXPECT_THAT(formatMessage(note), HasSubstr("lda = 1024 (now 1025)"));
}

TEST_F(LayoutNote, IsOmittedWithoutASpeedup) { EXPECT_FALSE(findWarningForLd("1025", true, 1.05)); }

TEST_F(LayoutNote, RunsNoTimingForAnOrdinaryLayout) {
  EXPECT_FALSE(findWarningForLd("1024", true, 2.8));
  EXPECT_TRUE(device.requests.empty());
  EXPECT_FALSE(findWarningForLd("1025", false, 2.8));
  EXPECT_TRUE(device.requests.empty());
}

}  // namespace
}  // namespace blascope

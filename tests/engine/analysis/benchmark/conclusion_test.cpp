#include "engine/analysis/benchmark/conclusion.h"

#include <gmock/gmock.h>

namespace blascope {
namespace {

BenchmarkPoint makeTimedPoint(const std::string& value, double flops, double gpuMs, double cpuMs = 0) {
  BenchmarkPoint point{.value = value, .precision = "f32", .check = BenchmarkPoint::CheckStatus::match};
  point.operationCount.flops = flops;
  point.operationCount.bytes = 1e6;
  point.gpu.cold = {gpuMs, 0, 0, 0, gpuMs > 0 ? 10 : 0};
  point.cpu = {cpuMs, 0, 0, 0, cpuMs > 0 ? 10 : 0};
  return point;
}

BenchmarkResult makeSweepResult(const std::string& axis, std::vector<BenchmarkPoint> points, bool isGpu = true) {
  return {.sweep = axis + "=", .device = {.isGpu = isGpu}, .points = std::move(points)};
}

TEST(BenchmarkConclusion, GivesTheCrossoverAndTheSpeedupOverTheCpu) {
  EXPECT_EQ(formatConclusion(makeSweepResult("n", {makeTimedPoint("10", 1, 4, 1), makeTimedPoint("1000", 2, 1, 4)})),
            "The GPU is faster from n ≈ 100. At n = 1,000, the GPU is 4× faster than the CPU, without copies.");
  EXPECT_EQ(formatConclusion(makeSweepResult("n", {makeTimedPoint("10", 1, 4, 1), makeTimedPoint("20", 2, 5, 2)})),
            "At n = 20, the GPU is 2.5× slower than the CPU, without copies.");
}

TEST(BenchmarkConclusion, ComparesEqualWorkAndIgnoresIncorrectPoints) {
  BenchmarkResult benchmark = makeSweepResult(
      "trans", {makeTimedPoint("NN", 1, 2), makeTimedPoint("NT", 1, 2.02), makeTimedPoint("TN", 1, 0.5)});
  EXPECT_EQ(formatConclusion(benchmark), "TN is 4× faster than NT.");
  benchmark.points[2].check = BenchmarkPoint::CheckStatus::mismatch;
  EXPECT_EQ(formatConclusion(benchmark), "Varying trans changes the time by under 5%.");
}

TEST(BenchmarkConclusion, NamesTheCpuWhereNoGpuWasTimed) {
  EXPECT_EQ(
      formatConclusion(makeSweepResult("n", {makeTimedPoint("8", 1e6, 0, 1), makeTimedPoint("16", 8e6, 0, 2)}, false)),
      "OpenBLAS on the CPU reaches 4 GFLOP/s at n = 16.");
  EXPECT_EQ(formatConclusion(makeSweepResult("n", {makeTimedPoint("8", 1e6, 0)}, false)), "");
}

TEST(BenchmarkConclusion, NamesTheRooflineLimit) {
  BenchmarkResult benchmark = makeSweepResult("n", {makeTimedPoint("8", 1e9, 1)});
  benchmark.peaks = {1e10, {{"f32", 2e12}}};
  EXPECT_THAT(formatRooflineConclusion(benchmark), testing::HasSubstr("50% of its limit, the measured f32 peak"));
  benchmark.peaks.bytesPerSecond = 1.25e9;
  EXPECT_THAT(formatRooflineConclusion(benchmark), testing::HasSubstr("80% of its limit, the measured memory"));
}

}  // namespace
}  // namespace blascope

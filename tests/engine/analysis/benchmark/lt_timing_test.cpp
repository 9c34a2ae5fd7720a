#include "engine/analysis/benchmark/layout_note.h"
#include "engine/analysis/benchmark/measure.h"
#include "tests/engine/analysis/benchmark/timing_support.h"

namespace blascope {
namespace {

/// gelu(A*B + bias) with m = 32, n = 48 and k = 16.
Case makeLayerCase(ElementType type) {
  Case source = applyOperation({}, {.routine = "ltMatmul", .type = type, .flags = {{Param::epilogue, 5}}}, Order::col);
  for (const auto& [name, value] : Sizes{{"m", "32"}, {"n", "48"}, {"k", "16"}}) source.setSize(name, value);
  return makeSweepBase(source);
}

TEST(LtTiming, EverySuggestedSweepOfAnFp8LayerStartsWithAMatch) {
  const Case base = makeLayerCase(ElementType::f8e4m3);
  ScriptedGpu device;
  for (const std::string& text : suggestSweeps(*resolveCase(base))) {
    const Sweep sweep = parseSweep(text, base);
    const BenchmarkPoint point =
        measureCase(resolveCase(applySweepValue(base, sweep, sweep.values[0])), device, {}, {}).point;
    EXPECT_EQ(point.check, BenchmarkPoint::CheckStatus::match) << text << ": " << point.note;
  }
}

TEST(LtTiming, SampledCheckAcceptsALayerAndRejectsACorruptedOne) {
  const ResolvedCasePtr resolved = resolveCase(makeLayerCase(ElementType::f8e4m3));
  ScriptedGpu device;
  const MeasureOptions options{.samplingFlopThreshold = 0};
  const BenchmarkPoint point = measureCase(resolved, device, options, {}).point;
  EXPECT_EQ(point.check, BenchmarkPoint::CheckStatus::sampled) << point.note;
  EXPECT_EQ(point.precision, "f8e4m3");
  EXPECT_EQ(point.operationCount.flops, 2 * 32 * 48 * 16);
  device.corruptResult = [&](RunResult& result) {
    auto& output = result.outputBuffers[resolved->findOperandIndex("C")];
    const auto corrupted = HostBuffer::allocate(output->size());
    std::ranges::fill(corrupted->getBytes(), std::byte{0x42});
    output = corrupted;
  };
  EXPECT_EQ(measureCase(resolved, device, options, {}).point.check, BenchmarkPoint::CheckStatus::mismatch);
}

TEST(LtTiming, ComputeModeSurvivesASweepOfLayouts) {
  for (const std::string precision : {"TF32", "f32-emulated", "f64-emulated"})
    for (const Case& source : {makeLayerCase(ElementType::f32), makeTimingCase("gemm")}) {
      const Case base = applySweepValue(source, {Sweep::Axis::precision}, precision);
      const ResolvedCasePtr padded = resolveCase(applySweepValue(base, parseSweep("ld=64", base), "64"));
      EXPECT_EQ(getPrecisionName(*padded->program.findLastCall()), precision);
    }
}

TEST(LtTiming, ProductThatTwoOutputsShareCountsOnce) {
  Case source = makeTimingCase("ltMatmul", {{"m", "16"}, {"n", "16"}, {"k", "16"}});
  source.operands.push_back({.name = "Z", .shape = {"m", "n"}, .order = Order::col});
  source.mean = "C = gelu(A*B); Z = A*B";
  const ResolvedCasePtr resolved = resolveCase(source);
  ASSERT_EQ(resolved->program.countCalls(), 1);
  EXPECT_EQ(countOperations(*resolved, analyzeAccesses(*resolved, {})).flops, 2 * 16 * 16 * 16);
}

TEST(LtTiming, FasterLayoutPadsTheRowsOfARowMajorMatrix) {
  Case source = applyOperation({}, {.routine = "ltMatmul", .type = ElementType::f16});
  for (const auto& [name, value] : Sizes{{"m", "2048"}, {"n", "2048"}, {"k", "1001"}}) source.setSize(name, value);
  const std::optional<Call> call = findFasterLayout(*resolveCase(source)->program.findLastCall());
  EXPECT_EQ(call.value().getInteger(Param::lda), 1024);
}

}  // namespace
}  // namespace blascope

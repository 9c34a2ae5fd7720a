#include "engine/analysis/check/checker.h"
#include "engine/model/case/case_file.h"
#include "tests/engine/analysis/benchmark/timing_support.h"

namespace blascope {
namespace {

Case makeGemvCase(const std::string& layout, const std::string& lda) {
  return parseCase("format = 1\nmean = 'y = A*x'\ncode = 'cublasSgemv(h, CUBLAS_OP_N, m, n, 1, A, " + lda +
                   ", x, 1, 0, y, 1);'\nsizes = { m = 3, n = 4, pitch = 5 }\n[operands]\n"
                   "A = { type = 'f32', shape = ['m', 'n'], fill = 'random', " +
                   layout +
                   " }\nx = { type = 'f32', shape = ['n'], fill = 'random' }\ny = { type = 'f32', shape = ['m'] }");
}

CheckResultPtr checkSweepPoint(const Case& source, const std::string& text) {
  const Sweep sweep = parseSweep(text, source);
  const auto device = openDevice({DeviceChoice::Kind::cpu});
  return Checker(*device).check(applySweepValue(makeSweepBase(source), sweep, sweep.values.at(0)));
}

TEST(LayoutRefit, AFixedLdKeepsItsPaddingAtLargerSizes) {
  for (const auto& [layout, lda] : {std::pair{"order = 'col', ld = 5", "5"},
                                    {"order = 'col', ld = 'pitch'", "pitch"},
                                    {"strides = [1, 5]", "5"},
                                    {"order = 'col', ld = 5, alloc_bytes = 80, upload_bytes = 80", "2 + 3"}}) {
    const CheckResultPtr outcome = checkSweepPoint(makeGemvCase(layout, lda), "size=32");
    EXPECT_EQ(outcome->verdict, Verdict::match) << layout;
    EXPECT_EQ(outcome->resolved->operands[0].view.colStride, 34) << layout;
  }
}

TEST(LayoutRefit, ASufficientLdStays) {
  const CheckResultPtr outcome = checkSweepPoint(makeGemvCase("order = 'col', ld = 64", "64"), "size=32");
  EXPECT_EQ(outcome->resolved->operands[0].view.colStride, 64);
}

TEST(LayoutRefit, PreservesMistakes) {
  EXPECT_TRUE(isFault(checkSweepPoint(makeGemvCase("order = 'col', ld = 5", "m"), "size=32")->verdict));
  EXPECT_TRUE(isFault(checkSweepPoint(makeGemvCase("order = 'col', upload_bytes = 12", "m"), "size=32")->verdict));
}

TEST(LayoutRefit, AFixedBatchStrideFollowsSizesAndLd) {
  Case source = makeTimingCase("gemmStridedBatched", {{"m", "2"}, {"n", "3"}, {"k", "4"}});
  source.findOperand("A")->ld = "3";
  source.findOperand("A")->batchStride = "16";
  source.findOperand("C")->batchStride = "8";
  for (const Case& variant : {source, resolveCase(source)->toExplicitCase()})
    for (const char* sweep : {"size=16", "ld=40"})
      EXPECT_EQ(checkSweepPoint(variant, sweep)->verdict, Verdict::match) << sweep;
}

}  // namespace
}  // namespace blascope

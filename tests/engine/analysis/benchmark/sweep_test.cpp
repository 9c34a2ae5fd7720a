#include <algorithm>

#include "engine/analysis/benchmark/cpu_calls.h"
#include "engine/analysis/benchmark/error_map.h"
#include "engine/analysis/check/checker.h"
#include "tests/engine/analysis/benchmark/timing_support.h"

namespace blascope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

OperationCount countCaseOperations(const Case& source) {
  const ResolvedCasePtr resolved = resolveCase(source);
  return countOperations(*resolved, analyzeAccesses(*resolved, {}));
}

Call getSweepCall(const Case& base, const std::string& sweep) {
  const Sweep parsed = parseSweep(sweep, base);
  return resolveCase(applySweepValue(base, parsed, parsed.values.at(0)))->program.steps.back().getCall();
}

TEST(OperationCount, FollowsBlasFlopConvention) {
  const Sizes mnk{{"m", "10"}, {"n", "20"}, {"k", "30"}};
  EXPECT_EQ(countCaseOperations(makeTimingCase("sgemm", mnk)).flops, 2 * 10 * 20 * 30);
  EXPECT_EQ(countCaseOperations(makeTimingCase("zgemm", mnk)).flops, 8 * 10 * 20 * 30);
  EXPECT_EQ(countCaseOperations(makeTimingCase("gemmBatched", mnk)).flops, 3 * 2 * 10 * 20 * 30);
  EXPECT_EQ(countCaseOperations(makeTimingCase("sgemv", mnk)).flops, 2 * 10 * 20);
  EXPECT_EQ(countCaseOperations(makeTimingCase("saxpy", mnk)).flops, 2 * 20);
  EXPECT_EQ(countCaseOperations(makeTimingCase("sdot", mnk)).flops, 2 * 20);
  EXPECT_EQ(countCaseOperations(makeTimingCase("sdgmm", mnk)).flops, 10 * 20);
  EXPECT_DOUBLE_EQ(countCaseOperations(makeTimingCase("ssyrk", mnk)).flops, 20 * 21 * 30);
  EXPECT_DOUBLE_EQ(countCaseOperations(makeTimingCase("strsm", mnk)).flops, 10 * 11 * 20);
}

TEST(OperationCount, CountsOnlyAccessedBytes) {
  Case padded = makeTimingCase("sgemm", {{"m", "10"}, {"n", "20"}, {"k", "30"}});
  padded.findOperand("A")->ld = "64";
  EXPECT_EQ(countCaseOperations(padded).bytes, 4 * (300 + 600 + 200));
  EXPECT_EQ(countCaseOperations(makeTimingCase("daxpy", {{"n", "100"}})).bytes, 8 * 300);
}

TEST(Sweep, ReadsRangesAndLists) {
  const Case gemm = makeTimingCase("sgemm");
  EXPECT_THAT(parseSweep("n=256:1024:*2", gemm).values, ElementsAre("256", "512", "1024"));
  EXPECT_THAT(parseSweep(" m, n = 1:6:+2, 9 ", gemm).values, ElementsAre("1", "3", "5", "9"));
  EXPECT_THAT(parseSweep("precision=tf32,F16", gemm).values, ElementsAre("TF32", "f16"));
  EXPECT_THAT(parseSweep("size=4", makeTimingCase("gemmStridedBatched")).targets, ElementsAre("m", "n", "k"));
}

TEST(Sweep, ReportsInvalidSweeps) {
  for (const auto& [text, cause] : std::map<std::string, std::string>{{"q=1", "no q to vary"},
                                                                      {"inc=2", "no inc to vary"},
                                                                      {"n=", "not an integer"},
                                                                      {"n=8:2", "ends before"},
                                                                      {"n=1:8:*1", "does not advance"},
                                                                      {"n=0:8:*2", "does not advance"},
                                                                      {"n=1:8:0", "does not advance"},
                                                                      {"n=1:1000000000000", "over 256 points"},
                                                                      {"order=diagonal", "not col or row"}}) {
    const auto parseText = [&, &sweep = text] { parseSweep(sweep, makeTimingCase("sgemm")); };
    EXPECT_THAT(parseText, testing::ThrowsMessage<InputError>(HasSubstr(cause))) << text;
  }
}

TEST(Sweep, ChangesTheCallOfExplicitCode) {
  const Case gemm = resolveCase(makeTimingCase("sgemm"))->toExplicitCase();
  EXPECT_EQ(getSweepCall(gemm, "size=7").getInteger(Param::k), 7);
  EXPECT_EQ(getSweepCall(gemm, "A.ld=9").getInteger(Param::lda), 9);
  EXPECT_EQ(getSweepCall(gemm, "A.ld=9").getInteger(Param::ldb), 3);
  EXPECT_EQ(getSweepCall(gemm, "trans=TN").getInteger(Param::transa), cublas::opT);
  EXPECT_EQ(getSweepCall(gemm, "trans=TN").getInteger(Param::transb), cublas::opN);
  for (const std::string precision : {"f64", "TF32", "f16", "bf16"})
    EXPECT_EQ(getPrecisionName(getSweepCall(gemm, "precision=" + precision)), precision);
  EXPECT_EQ(getSweepCall(makeTimingCase("saxpy"), "y.inc=-3").getInteger(Param::incy), -3);
  EXPECT_EQ(getSweepCall(resolveCase(makeTimingCase("gemmBatched"))->toExplicitCase(), "batch=5")
                .getInteger(Param::batchCount),
            5);
}

TEST(Sweep, KeepsTf32WhenRegeneratingCode) {
  Case gemm = resolveCase(makeTimingCase("sgemm"))->toExplicitCase();
  gemm.operation.reset();
  gemm.code.insert(0, "cublasSetMathMode(h, CUBLAS_TF32_TENSOR_OP_MATH);\n");
  EXPECT_EQ(getPrecisionName(getSweepCall(gemm, "ld=8")), "TF32");
}

TEST(Sweep, EverySuggestionRunsForEveryFamily) {
  for (const Family& family : getFamilies()) {
    const Case base = makeTimingCase(family.name);
    for (const std::string& text : suggestSweeps(*resolveCase(base))) {
      const Sweep sweep = parseSweep(text, base);
      EXPECT_NO_THROW(resolveCase(applySweepValue(base, sweep, sweep.values[0]))) << family.name << ' ' << text;
    }
  }
}

/// Runs a request with OpenBLAS, so that the checker can validate the calls that are timed on the CPU.
class OpenBlasDevice final : public Device {
 public:
  const DeviceInfo& getInfo() const override { return info_; }
  RunResult run(const RunRequest& request, const TaskContext& task) override {
    RunRequest sampledRequest = request;
    for (int i = 0; i < std::ssize(request.buffers); ++i) sampledRequest.sampling.restoredBuffers.push_back(i);
    const std::optional<CpuTiming> timing = timeOnCpu(sampledRequest, task);
    hasRun = timing.has_value();
    return {.outputBuffers = timing ? timing->outputBuffers : std::vector<ConstHostBufferPtr>(request.buffers.size())};
  }
  bool hasRun = false;

 private:
  DeviceInfo info_;
};

TEST(CpuCalls, MatchTheCublasCalls) {
  int comparedCount = 0;
  for (const Routine& routine : getRoutines()) {
    // These routines return their result in a register, or overwrite B.
    if (routine.family->hasParam(Param::result) || routine.family->name == "trmm") continue;
    for (const Order order : {Order::col, Order::row}) {
      OpenBlasDevice device;
      const CheckResultPtr outcome =
          Checker(device).check(makeSweepBase(applyOperation({}, findOperationByName(routine.name), order)));
      if (!device.hasRun) continue;
      ++comparedCount;
      EXPECT_EQ(outcome->verdict, Verdict::match) << routine.name << ": " << outcome->summary;
    }
  }
  EXPECT_GT(comparedCount, 200);
}

TEST(ErrorMap, KeepsMaxErrorAndCountsAllElements) {
  std::vector<Complex> values(Index{200} * 300, 2.0);
  const Matrix reference = Matrix::fromValues({1, 200, 300}, values);
  values.back() = 2.5;
  const ErrorMap map = computeErrorMap(Matrix::fromValues({1, 200, 300}, values), reference, {});
  EXPECT_DOUBLE_EQ(map.maxError, 0.25);
  EXPECT_EQ(map.maxLevels.back(), ErrorMap::toLevel(0.25));
  EXPECT_EQ(std::ranges::count(map.maxLevels, 0), 64 * 64 - 1);
  EXPECT_EQ(map.histogram[0], 200 * 300 - 1);
}

}  // namespace
}  // namespace blascope

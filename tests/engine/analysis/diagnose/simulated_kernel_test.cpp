#include <gmock/gmock.h>

#include "engine/analysis/benchmark/measure.h"
#include "engine/analysis/check/kernel_check_result.h"
#include "engine/analysis/diagnose/diagnosis.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/device/cpu/cpu_device.h"
#include "engine/model/case/built_in_kernels.h"
#include "engine/model/case/case_file.h"

namespace blascope {
namespace {

using testing::HasSubstr;

class SimulatedKernel : public testing::Test {
 protected:
  /// `body` starts on line 3 of the kernel.
  void checkBody(const std::string& body, const TaskContext& task = {}) {
    source.kernel = "__global__ void twice(const float* x, float* y) {\n  int i = threadIdx.x;\n" + body + "\n}";
    checkSource(task);
  }

  void checkSource(const TaskContext& task = {}) {
    Checker checker(*device);
    outcome = checker.check(source, task);
    diagnosis = diagnose(*outcome, checker);
  }

  void expectFinding(FindingKind kind, int line, const std::string& expectedText) const {
    EXPECT_EQ(getName(outcome->verdict), "undefined");
    ASSERT_FALSE(diagnosis.findings.empty());
    const Finding& finding = diagnosis.findings[0];
    EXPECT_EQ(getName(finding.kind), getName(kind));
    EXPECT_EQ(finding.kernelLines.at(0), line);
    EXPECT_THAT(formatMessage(finding), HasSubstr(expectedText));
  }

  std::unique_ptr<Device> device = makeCpuDevice();
  Case source = parseCase(R"(format = 1
mean = "y = 2*x"
code = "twice<<<1, 64>>>(x, y);"
[operands]
x = { type = "f32", shape = [64], fill = "random" }
y = { type = "f32", shape = [64] }
s = { type = "f32", shape = [64] }
)");
  CheckResultPtr outcome;
  Diagnosis diagnosis;
};

TEST_F(SimulatedKernel, MatchesAndIsLabelledAsTheCpuModel) {
  checkBody("y[i] = 2 * x[i];");
  EXPECT_EQ(outcome->verdict, Verdict::match);
  EXPECT_EQ(outcome->getResultLabel(), "CPU model");
  EXPECT_TRUE(diagnosis.findings.empty());
  const ElementWriters writers = findWriters(*outcome, 1, 5 * sizeof(float)).value();
  EXPECT_EQ(writers.count, 1);
  EXPECT_EQ(writers.firstWriters.at(0).thread.thread[0], 5);
}

TEST_F(SimulatedKernel, WrongValuesAtOtherSizesAreAWeakTest) {
  source.mean = "y = sum(x)";
  source.code = "twice<<<1, 1>>>(x, y, n);";
  source.kernel =
      "__global__ void twice(const float* x, float* y, int n) {\n"
      "  float s = 0;\n  for (int c = 0; c < n / 32 * 32; c++) s += x[c];\n  *y = s;\n}";
  source.findOperand("x")->shape = {"n"};
  source.findOperand("y")->shape = {};
  source.setSize("n", "96");
  checkSource();
  EXPECT_EQ(outcome->verdict, Verdict::match);
  EXPECT_THAT(diagnosis.headline, HasSubstr("Matches at n = 96, but mismatches at n = 3"));
  source.setSize("n", "40");
  checkSource();
  EXPECT_THAT(diagnosis.headline, HasSubstr("the formula needs `c < n`"));
}

TEST_F(SimulatedKernel, MaximumThatStartsFromZeroIsAWeakTest) {
  source.mean = "y = max(x)";
  source.findOperand("y")->shape = {};
  const std::string loop = "for (int c = 0; c < 64; c++) m = fmaxf(m, x[c]);\nif (i == 0) *y = m;";
  checkBody("float m = 0;\n" + loop);
  EXPECT_EQ(outcome->verdict, Verdict::match);
  EXPECT_THAT(diagnosis.headline, HasSubstr("Correct only for these values"));
  source.findOperand("x")->fill = "-1 - i";
  checkSource();
  EXPECT_EQ(outcome->verdict, Verdict::mismatch);
  checkBody("float m = x[0];\n" + loop);
  EXPECT_TRUE(diagnosis.findings.empty());
}

TEST_F(SimulatedKernel, WrongValuesAreNotTakenForASequence) {
  source.mean = "s = 2*x; y = s";
  source.findOperand("s")->fill = "random";
  source.code = "twice<<<1, 64>>>(x, y, s);";
  source.kernel =
      "__global__ void twice(const float* x, float* y, float* s) {\n"
      "  int i = threadIdx.x;\n  y[i] = s[i];\n  s[i] = 3 * x[i];\n}";
  checkSource();
  EXPECT_EQ(outcome->verdict, Verdict::mismatch);
  EXPECT_THAT(diagnosis.headline, testing::Not(HasSubstr("sequence")));
}

TEST_F(SimulatedKernel, IncludesTheHeadersOfTheTypesThatItUses) {
  checkBody("if (std::is_same_v<float, float> && x[i] < std::numeric_limits<float>::max()) y[i] = 2 * x[i];");
  EXPECT_EQ(outcome->verdict, Verdict::match);
}

TEST_F(SimulatedKernel, ReportsSharedAndLocalOverruns) {
  checkBody("__shared__ float t[63];\nt[i] = 0;\ny[i] = 2 * x[i];");
  expectFinding(FindingKind::overrun, 4, "thread 63 writes byte 252 of the __shared__ variable `t`, past the end");
  checkBody("float t[8];\nt[i % 9] = 0;\ny[i] = 2 * x[i];");
  expectFinding(FindingKind::overrun, 4, "thread 8 writes byte 32 of the local variable `t`");
}

TEST_F(SimulatedKernel, ReportsASharedRaceAlthoughTheValuesMatch) {
  checkBody("__shared__ float t[64];\nt[i] = x[i ^ 1];\ny[i] = 2 * t[i ^ 1];");
  expectFinding(FindingKind::race, 5, "writes on line 4, with no __syncthreads()");
  EXPECT_EQ(outcome->summary, "Undefined, although the values match.");
}

TEST_F(SimulatedKernel, ReportsAnUpdateWithoutAtomicsAsTwoWrites) {
  source.findOperand("y")->fill = "0";
  checkBody("y[0] += x[i];");
  expectFinding(FindingKind::race, 3, "both write y[0]. To add into one element from several threads, use atomicAdd.");
}

TEST_F(SimulatedKernel, ReportsDivergentBarriersAndWarpMasks) {
  checkBody("if (i < 32)\n__syncthreads();\ny[i] = 2 * x[i];");
  expectFinding(FindingKind::barrier, 4, "thread 0 waits at a barrier that thread 32 does not reach");
  checkBody("__syncwarp(0xfffffffe);\ny[i] = 2 * x[i];");
  expectFinding(FindingKind::barrier, 3, "thread 0 uses the warp mask 0xfffffffe");
}

TEST_F(SimulatedKernel, ReportsUndefinedValues) {
  checkBody("float sum;\nsum += 2 * x[i];\ny[i] = sum;");
  expectFinding(FindingKind::unset, 5, "thread 0 uses the uninitialized variable `sum`");
  checkBody("__shared__ float t[64];\ny[i] = 2 * x[i] + t[i];");
  expectFinding(FindingKind::unset, 4, "byte 0 of the __shared__ variable `t` on line 4");
  checkBody("y[i] = 2 * x[i] + 1 / i / 2;");
  expectFinding(FindingKind::unset, 3, "thread 0 uses the undefined result of an integer division by zero");
}

TEST_F(SimulatedKernel, ReportsAnAbortedLaunchAndGivesNoResult) {
  checkBody("y[i] = 2 * x[i];\nwhile (i == 9) {}");
  expectFinding(FindingKind::launch, 4, "thread 9 is in a loop that never ends");
  EXPECT_EQ(outcome->summary, "Undefined: the kernel twice never ends.");
  EXPECT_FALSE(outcome->outputs[0].result.bytes);
  checkBody("y[i] = 2 * x[i];\nassert(i != 3);");
  expectFinding(FindingKind::launch, 4, "thread 3 fails the assertion `i != 3`");
}

TEST_F(SimulatedKernel, DoesNotMatchWithAnUninitializedVectorComponent) {
  source.findOperand("x")->fill = "0";
  source.findOperand("y")->fill = "1";
  checkBody(
      "if (i >= 16) return;\nfloat4 v;\nv.x = 2 * x[4 * i], v.y = 2 * x[4 * i + 1], v.z = 2 * x[4 * i + 2];\n"
      "((float4*)y)[i] = v;");
  EXPECT_EQ(outcome->verdict, Verdict::mismatch);
  EXPECT_EQ(outcome->outputs[0].unwrittenCount, 16);
}

TEST_F(SimulatedKernel, ReadsOnlyWhatEarlierCallsInitialized) {
  const std::string call = "cublasScopy(h, 64, x, 1, s, 1);\n", launch = "twice<<<1, 64>>>(s, y);\n";
  source.code = call + launch;
  checkBody("y[i] = 2 * x[i];");
  EXPECT_EQ(outcome->verdict, Verdict::match);
  source.code = launch + call;
  checkBody("y[i] = 2 * x[i];");
  expectFinding(FindingKind::unset, 3, "thread 0 reads s[0], which is uninitialized");
}

TEST_F(SimulatedKernel, MapsEachElementToTheLastLaunchThatWroteIt) {
  source.code = "twice<<<1, 64>>>(x, y);\ntwice<<<1, 8>>>(x, y);";
  checkBody("y[i] = 2 * x[i];");
  EXPECT_EQ(findWriters(*outcome, 1, 7 * sizeof(float)).value().step, 1);
  EXPECT_EQ(findWriters(*outcome, 1, 8 * sizeof(float)).value().step, 0);
}

TEST_F(SimulatedKernel, ReadsThroughAnArrayOfPointers) {
  source.operands.push_back({.name = "halves", .pointers = {"x", "x + 32"}});
  source.code = "twice<<<2, 32>>>(halves, y);";
  source.kernel =
      "__global__ void twice(float** x, float* y) { y[32 * blockIdx.x + threadIdx.x] = 2 * x[blockIdx.x][threadIdx.x]; "
      "}";
  EXPECT_EQ(Checker(*device).check(source)->verdict, Verdict::match);
}

TEST_F(SimulatedKernel, NamesAnUnsupportedFeature) {
  EXPECT_THAT([&] { checkBody("y[i] = tex1D<float>(0, i);"); },
              testing::ThrowsMessage<DeviceError>(HasSubstr("kernel, line 3: tex1D is not simulated")));
}

TEST_F(SimulatedKernel, ReportsProgressAndCanBeCancelled) {
  source.code = "twice<<<1000, 64>>>(x, y);";
  std::atomic<double> lastFraction = 0;
  TaskContext task([&](std::string_view stage, double fraction) {
    if (stage != "Simulating" || fraction == 0) return;
    lastFraction = fraction;
    task.abort();
  });
  EXPECT_THROW(checkBody("if (blockIdx.x == 0) y[i] = 2 * x[i];", task), Cancelled);
  EXPECT_GT(lastFraction, 0);
}

TEST_F(SimulatedKernel, IsNotTimed) {
  EXPECT_THAT([&] { measureCase(resolveCase(loadBuiltInKernel("scal")), *device, {}, {}); },
              testing::ThrowsMessage<DeviceError>(HasSubstr("timing a kernel needs a GPU")));
}

TEST_F(SimulatedKernel, BuiltInKernelsMatchExceptForHopper) {
  for (const std::string& name : getBuiltInKernelNames()) {
    SCOPED_TRACE(name);
    Checker checker(*device);
    if (name == "gemm-6-split-precision") {
      EXPECT_THAT([&] { checker.check(loadBuiltInKernel(name)); },
                  testing::ThrowsMessage<DeviceError>(testing::ContainsRegex("line 3: .*wgmma.* is not simulated")));
      continue;
    }
    outcome = checker.check(loadBuiltInKernel(name));
    EXPECT_EQ(getName(outcome->verdict), "match");
    for (const Finding& finding : diagnose(*outcome, checker).findings)
      EXPECT_THAT(finding.kind, testing::AnyOf(FindingKind::precision, FindingKind::portability))
          << formatMessage(finding);
  }
}

}  // namespace
}  // namespace blascope

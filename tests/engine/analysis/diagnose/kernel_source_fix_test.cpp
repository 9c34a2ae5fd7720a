#include <gmock/gmock.h>

#include "engine/analysis/check/kernel_check_result.h"
#include "engine/analysis/diagnose/diagnosis.h"
#include "engine/analysis/diagnose/kernel_outline.h"
#include "engine/device/cpu/cpu_simulator.h"
#include "engine/model/case/case_file.h"

namespace blascope {
namespace {

using testing::HasSubstr;

class KernelSourceFix : public testing::Test {
 protected:
  void diagnoseCase() {
    Checker checker(device);
    outcome = checker.check(source);
    diagnosis = diagnose(*outcome, checker);
  }

  void replaceInKernel(const std::string& original, const std::string& replacement) {
    source.kernel.replace(source.kernel.find(original), original.size(), replacement);
  }

  /// Replaces the size names with their values, so that the case cannot be resized.
  void useLiteralSizes(int m, int n, int k) {
    source.sizes.clear();
    for (const auto& [name, rows, cols] : {std::tuple{"A", m, k}, {"B", k, n}, {"C", m, n}})
      source.findOperand(name)->shape = {std::to_string(rows), std::to_string(cols)};
    source.code = fmt::format("product<<<dim3({}, {}), dim3(4, 4)>>>(A, B, C, {}, {}, {});", ceilDiv(n, 4),
                              ceilDiv(m, 4), m, n, k);
  }

  void setSizes(int m, int n, int k) {
    source.sizes = {{"m", std::to_string(m)}, {"n", std::to_string(n)}, {"k", std::to_string(k)}};
  }

  void expectFirstFinding(FindingKind kind, int line, const std::string& expectedText) const {
    ASSERT_FALSE(diagnosis.findings.empty());
    EXPECT_EQ(getName(diagnosis.findings[0].kind), getName(kind));
    EXPECT_EQ(diagnosis.findings[0].kernelLines.at(0), line);
    EXPECT_THAT(formatMessage(diagnosis.findings[0]), HasSubstr(expectedText));
  }

  std::string getFixedLines() const { return diagnosis.fix.value().kernelChange.value().after; }

  CpuDevice device;
  Case source = readCase("resources/kernel-gallery/wrong-row-stride.toml");
  CheckResultPtr outcome;
  Diagnosis diagnosis;
};

TEST_F(KernelSourceFix, NamesAndFixesCommonMistakes) {
  struct Mistake {
    std::string name;
    FindingKind kind;
    int line;
    std::string message, fixSummary;
  };
  using enum FindingKind;
  for (const Mistake& mistake : std::initializer_list<Mistake>{
           {"matmul-floor-tiles", index, 10, "C[0,0] lacks A[0,48]", "with `(K + TILE - 1) / TILE`"},
           {"matmul-shared-index", index, 14, "reads `Bs[tx][k]`; the formula needs `Bs[k][tx]`", "on line 14"},
           {"transpose-block-offset", index, 13, "B[0,32] gets A[0,32] instead of A[32,0]", "on lines 13 and 14"},
           {"transpose-tile-index", index, 11, "needs `tile[threadIdx.x][threadIdx.y]`", "on line 11"},
           {"wmma-leading-dimension", index, 15, "a + row * k + p, k)", "Replace `m` with `k`"},
           {"half-accumulator", type, 8, "`sum`, a 16-bit float", ""},
           {"tiled-argument-order", clobber, 16, "overwrites the input A", "in the order C, A, B"},
           {"matmul-missing-sync", race, 11, "reads on line 14", "Add `__syncthreads()` after line 14"},
           {"divergent-barrier", barrier, 14, "does not reach", "out of the `if` on line 12"},
           {"shuffle-mask", barrier, 7, "0x0000ffff", "with `0xffffffff`"},
           {"shared-halo-overrun", overrun, 16, "`window`", "with `2 * kRadius` on line 10"},
           {"grid-stride-step", race, 5, "both write y[96]", "with `blockDim.x * gridDim.x`"}}) {
    SCOPED_TRACE(mistake.name);
    source = readCase(fmt::format("tests/engine/analysis/diagnose/kernel_mistakes/{}.toml", mistake.name));
    diagnoseCase();
    expectFirstFinding(mistake.kind, mistake.line, mistake.message);
    ASSERT_EQ(diagnosis.fix.has_value(), !mistake.fixSummary.empty());
    if (!diagnosis.fix) continue;
    EXPECT_THAT(diagnosis.fix->summary, HasSubstr(mistake.fixSummary));
    EXPECT_EQ(Checker(device).check(applyFix(source, *diagnosis.fix))->verdict, Verdict::match);
  }
}

TEST_F(KernelSourceFix, QuotesTheWrongIndexAndTheCorrectOne) {
  diagnoseCase();
  expectFirstFinding(FindingKind::index, 6, "Line 6 reads `b[p * k + j]`; the formula needs `b[p * n + j]`.");
  EXPECT_EQ(diagnosis.fix.value().kernelChange.value().line, 6);
  EXPECT_EQ(diagnosis.fix->before, diagnosis.fix->after);
}

TEST_F(KernelSourceFix, NamesAWrongStoreIndex) {
  replaceInKernel("p * k + j", "p * n + j");
  replaceInKernel("c[i * n + j]", "c[j * m + i]");
  diagnoseCase();
  expectFirstFinding(FindingKind::index, 7, "Line 7 writes `c[j * m + i]`; the formula needs `c[i * n + j]`.");
}

TEST_F(KernelSourceFix, NamesTheWrongInputWhereNoFixIsFound) {
  replaceInKernel("p * k + j", "p * n + (j * j + 3) % n");
  diagnoseCase();
  EXPECT_FALSE(diagnosis.fix);
  expectFirstFinding(FindingKind::index, 6, "C[0,0] gets B[0,3] instead of B[0,0].");
}

TEST_F(KernelSourceFix, DoesNotPassByEqualSizes) {
  setSizes(10, 10, 5);
  diagnoseCase();
  EXPECT_THAT(getFixedLines(), HasSubstr("b[p * n + j]"));
  EXPECT_THAT(diagnosis.fix->proof, HasSubstr("It also matches at m = 10, n = 20, k = 15"));
  // With literal sizes, only the source's other uses of j and n tell n from m.
  useLiteralSizes(10, 10, 5);
  diagnoseCase();
  EXPECT_THAT(getFixedLines(), HasSubstr("b[p * n + j]"));
  replaceInKernel("j >= n", "j > n - 1");
  replaceInKernel("c[i * n + j]", "c[n * i + j]");
  diagnoseCase();
  EXPECT_FALSE(diagnosis.fix);
}

TEST_F(KernelSourceFix, DoesNotPassByConstantData) {
  source.findOperand("B")->fill = "1";
  replaceInKernel("p < k", "p < k - 1");
  diagnoseCase();  // Correcting the bound matches on this data, but the stride is still wrong.
  EXPECT_FALSE(diagnosis.fix);
  expectFirstFinding(FindingKind::index, 6, "gets B[");
}

TEST_F(KernelSourceFix, SamplesTheBlocksOfALaunchBeyondTheBudget) {
  device.options.maxInstructions = 2'000'000;
  setSizes(300, 280, 200);
  diagnoseCase();
  EXPECT_EQ(outcome->verdict, Verdict::mismatch);
  EXPECT_THAT(outcome->kernel->skippedChecks, testing::ElementsAre(HasSubstr("only 6 of its 5,250 blocks ran")));
  EXPECT_EQ(outcome->outputs[0].elementCount, 6 * 16);
  expectFirstFinding(FindingKind::index, 6, "the formula needs `b[p * n + j]`");
  EXPECT_THAT(diagnosis.fix.value().proof, HasSubstr("only 6 of its"));

  source = diagnosis.fix->repaired;
  const Index previousCount = device.getInstructionCount();
  diagnoseCase();
  EXPECT_EQ(outcome->verdict, Verdict::consistent);
  EXPECT_TRUE(outcome->outputs[0].hasNoValue({0, 100, 100}));
  EXPECT_THAT(diagnosis.headline, HasSubstr("The result matches at m = 108, n = 88, k = 72, where every block ran."));
  EXPECT_LT(outcome->kernel->instructionCount, 100'000);
  EXPECT_GT(device.getInstructionCount(), previousCount);
}

TEST_F(KernelSourceFix, DiagnosesAtReducedSizesWhatTheSampleCannotShow) {
  device.options.maxInstructions = 2'000'000;
  setSizes(300, 280, 200);
  replaceInKernel("c[i * n + j] = cell", "atomicAdd(&c[i * n + j], cell)");
  source.findOperand("C")->fill = "0";
  diagnoseCase();
  EXPECT_EQ(outcome->verdict, Verdict::consistent);
  EXPECT_THAT(outcome->summary, HasSubstr("No values were compared."));
  expectFirstFinding(FindingKind::weakTest, 6, "Fails at m = 108, n = 88, k = 72: Line 6 reads `b[p * k + j]`");
  EXPECT_EQ(diagnosis.fix.value().repaired.sizes, source.sizes);
  EXPECT_THAT(diagnosis.fix->proof, HasSubstr("not at the case's own sizes"));
}

TEST_F(KernelSourceFix, RunsEveryBlockIfOnlyTheFirstAreLong) {
  device.options.maxInstructions = 2'000'000;
  setSizes(200, 200, 2);
  replaceInKernel("p * k + j", "p * n + j");
  replaceInKernel("float cell = 0;", "float cell = 0; for (int r = i + j; r == 0 || (i + j == 0 && r < 200); ++r) {}");
  outcome = Checker(device).check(source);
  EXPECT_EQ(outcome->verdict, Verdict::match);
}

TEST_F(KernelSourceFix, SaysWhereABlockBeyondTheBudgetWas) {
  device.options.maxBlockInstructions = 100'000;
  replaceInKernel("float cell = 0;", "float cell = 0; while (clock64() > 0) {}");
  diagnoseCase();
  EXPECT_EQ(outcome->verdict, Verdict::consistent);
  EXPECT_THAT(outcome->summary, HasSubstr("was still running on line 5. No values were compared."));
}

TEST(KernelOutlineTest, ReadsUnbalancedSource) {
  const std::string source = readCase("resources/kernels/gemm-4-pipelined.toml").kernel;
  for (std::size_t position = 0; position < source.size(); position += 37)
    for (const std::string& part : {source.substr(0, position), source.substr(position)})
      for (const KernelOutline outline(part); const auto& statement : outline.getStatements())
        ASSERT_FALSE(statement.tokens.empty());
}

}  // namespace
}  // namespace blascope

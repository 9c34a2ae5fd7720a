#include <gmock/gmock.h>

#include "engine/analysis/benchmark/bench.h"
#include "engine/analysis/benchmark/speed_comparison.h"
#include "engine/analysis/diagnose/diagnosis.h"
#include "engine/analysis/inspect/memory_replay.h"
#include "engine/analysis/inspect/thread_map.h"
#include "engine/model/case/case_file.h"
#include "tests/engine/analysis/diagnose/simulated_gpu.h"

namespace blascope {
namespace {

using testing::HasSubstr;

class ProductKernel : public testing::Test {
 protected:
  enum class InjectedFault { none, unguardedStore, wrongStride, lastTermDropped, integerSum, addsToOutput };

  void checkKernel(InjectedFault fault) {
    using namespace recorder;
    gpu.emplace(Signature{"float const*", "float const*", "float*", "int", "int", "int"},
                [fault](const SimulatedGpu::Thread& thread) {
                  const Index n = thread.getIntegerArgument(4);
                  const Index k = thread.getIntegerArgument(5);
                  const bool isInBounds = thread.y < thread.getIntegerArgument(3) && thread.x < n;
                  float sum = 0;
                  for (Index p = 0; isInBounds && p < k - (fault == InjectedFault::lastTermDropped ? 1 : 0); ++p) {
                    sum += thread.at(0, thread.y * k + p, load, 6) *
                           thread.at(1, p * (fault == InjectedFault::wrongStride ? k : n) + thread.x, load, 6);
                    if (fault == InjectedFault::integerSum) sum = std::trunc(sum);
                  }
                  if (isInBounds && fault == InjectedFault::addsToOutput)
                    sum += thread.at(2, thread.y * n + thread.x, load, 7);
                  if (isInBounds || fault == InjectedFault::unguardedStore)
                    thread.at(2, thread.y * n + thread.x, store, 7) = sum;
                });
    gpu->kernelTraits = kernelTraits;
    Checker checker(*gpu);
    outcome = checker.check(source);
    diagnosis = diagnose(*outcome, checker);
  }

  void expectFinding(Verdict verdict, FindingKind kind, const std::string& expectedText) const {
    EXPECT_EQ(getName(outcome->verdict), getName(verdict));
    ASSERT_FALSE(diagnosis.findings.empty());
    EXPECT_EQ(getName(diagnosis.findings[0].kind), getName(kind));
    EXPECT_THAT(formatMessage(diagnosis.findings[0]), HasSubstr(expectedText));
  }

  Case source = readCase("resources/kernel-gallery/right-thread-per-cell.toml");
  KernelTraits kernelTraits;
  std::optional<SimulatedGpu> gpu;
  CheckResultPtr outcome;
  Diagnosis diagnosis;
};

TEST_F(ProductKernel, CorrectKernelMatches) {
  checkKernel(InjectedFault::none);
  EXPECT_EQ(outcome->verdict, Verdict::match);
  EXPECT_TRUE(diagnosis.findings.empty());
}

TEST_F(ProductKernel, HasTheSimulatorsResultAsItsModel) {
  checkKernel(InjectedFault::wrongStride);  // The source is correct, so only the GPU's result is wrong.
  EXPECT_FALSE(outcome->outputs.at(0).isMatch);
  const Comparison& model = outcome->kernel->modelOutputs.at(0);
  EXPECT_TRUE(model.isMatch);
  EXPECT_EQ(model.result.at({0, 1, 2}), model.reference.at({0, 1, 2}));
  EXPECT_TRUE(outcome->kernel->accessCounters);
  source = readCase("resources/kernel-gallery/wrong-row-stride.toml");
  checkKernel(InjectedFault::wrongStride);
  EXPECT_EQ(outcome->kernel->modelOutputs.at(0).mismatchCount, outcome->outputs[0].mismatchCount);
  EXPECT_FALSE(diagnosis.fix);  // This GPU ignores the source, so it confirms no edit.
}

TEST_F(ProductKernel, HasItsSharedMemoryCheckedByTheSimulator) {
  kernelTraits.usesSharedMemory = true;
  checkKernel(InjectedFault::none);
  EXPECT_EQ(outcome->verdict, Verdict::match);
  source.kernel.insert(source.kernel.find('{') + 1, "__shared__ int last; last = threadIdx.x;");
  checkKernel(InjectedFault::none);
  expectFinding(Verdict::undefined, FindingKind::race, "the __shared__ variable `last`");
}

TEST_F(ProductKernel, IsOnlyConsistentWhereACheckDidNotRun) {
  source.kernel += "#include <cub/cub.cuh>\n";  // The simulator cannot run it.
  for (const auto& [gap, reason] : {std::pair{KernelTraits{.hasFences = true}, "fences"},
                                    {KernelTraits{.usesSharedMemory = true}, "Races in shared memory"},
                                    {KernelTraits{.untracedReads = "wmma.load"}, "wmma.load"}}) {
    kernelTraits = gap;
    checkKernel(InjectedFault::none);
    EXPECT_EQ(outcome->verdict, Verdict::consistent);
    EXPECT_THAT(outcome->summary, HasSubstr(reason));
    EXPECT_EQ(diagnosis.headline, outcome->summary);
    EXPECT_TRUE(diagnosis.findings.empty());
  }
}

TEST_F(ProductKernel, IsStillFixedWhereACheckDidNotRun) {
  kernelTraits.hasFences = true;
  source.code = "product<<<dim3(1, 1), dim3(4, 4)>>>(A, B, C, m, n, k);";
  checkKernel(InjectedFault::none);
  EXPECT_EQ(outcome->verdict, Verdict::mismatch);
  ASSERT_TRUE(diagnosis.fix);
  EXPECT_THAT(diagnosis.fix->proof, HasSubstr("fences"));
}

TEST_F(ProductKernel, NotesALaunchThatNeedsTheSharedMemoryOptIn) {
  const auto checkWithSharedBytes = [&](int bytes) {
    source.code = fmt::format("product<<<dim3((n + 3) / 4, (m + 3) / 4), dim3(4, 4), {}>>>(A, B, C, m, n, k);", bytes);
    checkKernel(InjectedFault::none);
  };
  checkWithSharedBytes(49152);
  EXPECT_TRUE(diagnosis.findings.empty());
  checkWithSharedBytes(49153);
  expectFinding(Verdict::match, FindingKind::portability, "cudaFuncSetAttribute(product, ");
}

TEST_F(ProductKernel, InitializesItsOutputOnlyForLaterCalls) {
  const std::string launch = source.code;
  const std::string call = "cublasSscal(h, m * n, 1, C, 1);\n";
  source.code = launch + call;
  checkKernel(InjectedFault::none);
  EXPECT_EQ(outcome->verdict, Verdict::match);
  source.code = call + launch;
  checkKernel(InjectedFault::none);
  expectFinding(Verdict::undefined, FindingKind::unset, "scal reads 60 elements of C");
}

TEST_F(ProductKernel, ListsTheHazardsOfCallsAndLaunchesByStepIndex) {
  source.code = "cublasSscal(h, m * k, 1, A, 1);\n" + source.code + "cublasSscal(h, m * k + 1, 1, A, 1);";
  checkKernel(InjectedFault::unguardedStore);
  const std::vector<Hazard>& hazards = outcome->trace->hazards;
  ASSERT_EQ(hazards.size(), 3);
  const auto getKey = [](const Hazard& hazard) {
    return std::tuple(hazard.kind, hazard.step, hazard.threads.has_value());
  };
  EXPECT_EQ(getKey(hazards[0]), std::tuple(Hazard::Kind::outOfBounds, 2, false));
  EXPECT_EQ(getKey(hazards[1]), std::tuple(Hazard::Kind::selfOverlap, 1, true));
  EXPECT_EQ(getKey(hazards[2]), std::tuple(Hazard::Kind::outOfBounds, 1, true));
  expectFinding(Verdict::undefined, FindingKind::race, "both write C[1,0]");
  EXPECT_EQ(findWriters(*outcome, 2, 0).value().step, 1);
  const inspect::MemoryReplay replay(outcome);
  EXPECT_THAT((std::array{replay.isLaunch(0), replay.isLaunch(1), replay.isLaunch(2)}),
              testing::ElementsAre(false, true, false));
}

TEST_F(ProductKernel, ReportsBothWritersOfAnElement) {
  checkKernel(InjectedFault::unguardedStore);
  expectFinding(Verdict::undefined, FindingKind::race,
                "line 7, `c[i * n + j] = cell;`, thread (0,1) of block (0,0) and thread (2,0) of block (2,0) both "
                "write C[1,0]");
  EXPECT_EQ(diagnosis.findings.at(1).kind, FindingKind::overrun);
  const ThreadMap map = *computeThreadMap(*outcome, 0, 0);
  EXPECT_EQ(map.kindTotals[static_cast<int>(ThreadMap::Kind::raced)], 10);
  EXPECT_EQ(map.writerCounts.at({0, 1, 1}), 2.0);
  EXPECT_EQ(map.writerCounts.at({0, 1, 2}), 1.0);
}

TEST_F(ProductKernel, ReportsARaceNotAnOrderErrorForASymmetricResult) {
  source.sizes = {{"m", "6"}, {"n", "6"}, {"k", "6"}};
  source.code = "product<<<dim3(2, 2), dim3(4, 4)>>>(A, B, C, m, n, k);";
  source.operands[0].fill = source.operands[1].fill = "i + j";
  checkKernel(InjectedFault::unguardedStore);
  expectFinding(Verdict::undefined, FindingKind::race, "both write");
}

TEST_F(ProductKernel, RoundsTheGridUp) {
  source.code = "dim3 grid(n / 4, 2);\nproduct<<<grid, dim3(4, 4)>>>(A, B, C, m, n, k);";
  checkKernel(InjectedFault::none);
  expectFinding(Verdict::mismatch, FindingKind::launch, "n / 4 rounds down to 2");
  EXPECT_THAT(diagnosis.fix.value().after, HasSubstr("dim3 grid((n + 3) / 4, 2);"));
}

TEST_F(ProductKernel, ExchangesTheGridsAxes) {
  source.code = "product<<<dim3(2, 3), dim3(4, 4)>>>(A, B, C, m, n, k);";
  checkKernel(InjectedFault::none);
  expectFinding(Verdict::mismatch, FindingKind::launch, "axes are exchanged");
  EXPECT_THAT(diagnosis.fix.value().after, HasSubstr("dim3(3, 2)"));
}

TEST_F(ProductKernel, FindsTheStrideThatReproducesTheResult) {
  checkKernel(InjectedFault::wrongStride);
  expectFinding(Verdict::mismatch, FindingKind::leadingDimension,
                "reads B as if its rows were 5 elements apart, but they are 10");
  EXPECT_FALSE(diagnosis.fix);
}

TEST_F(ProductKernel, IsCheckedAtOtherSizes) {
  source.sizes = {{"m", "4"}, {"n", "4"}, {"k", "4"}};
  checkKernel(InjectedFault::wrongStride);
  expectFinding(Verdict::match, FindingKind::weakTest,
                "Matches at m = n = k = 4, but mismatches at m = 3, n = 5, k = 7");
  checkKernel(InjectedFault::unguardedStore);
  expectFinding(Verdict::match, FindingKind::weakTest, "put it inside the bounds check");
}

TEST_F(ProductKernel, ReportsAnIgnoredPitchWhenEveryMismatchIsNan) {
  source.setSize("k", "50");
  source.findOperand("A")->ld = "52";
  checkKernel(InjectedFault::none);
  expectFinding(Verdict::undefined, FindingKind::leadingDimension, "reads A as if its rows were 50 elements apart");
}

TEST_F(ProductKernel, SizeSweepIncludesCpuTiming) {
  checkKernel(InjectedFault::none);
  EXPECT_THAT(suggestSweeps(*outcome->resolved), testing::Contains("size=32:1024:*2"));
  const BenchmarkPoint point = runBench(source, *gpu, {.sweep = "size=8"}).points.at(0);
  EXPECT_EQ(point.check, BenchmarkPoint::CheckStatus::match);
  EXPECT_EQ(point.operationCount.flops, 2 * 8 * 8 * 8);
  EXPECT_GT(point.cpu.count, 0);
}

TEST_F(ProductKernel, IsNotBenchmarkedUnlessItMatches) {
  checkKernel(InjectedFault::lastTermDropped);
  const SpeedComparison comparison = getComparisons(compareWithCublas({{"mine", source, "m=8, n=8"}}, *gpu)).at(0);
  EXPECT_EQ(comparison.computeSpeedup(), 0);
  EXPECT_THAT(comparison.formatResult(), HasSubstr("No time. Mismatch in"));
  EXPECT_THROW(compareWithCublas({{"mine", source, "q=8"}}, *gpu), InputError);
  EXPECT_THROW(compareWithCublas({{"mine", source, "m"}}, *gpu), InputError);
}

TEST_F(ProductKernel, FixesAShortCopy) {
  source.findOperand("B")->uploadBytes = "k * n";
  checkKernel(InjectedFault::none);
  expectFinding(Verdict::undefined, FindingKind::shortCopy, "50 was passed as bytes");
  EXPECT_EQ(diagnosis.fix.value().repaired.findOperand("B")->uploadBytes, "");
}

TEST_F(ProductKernel, DetectsReadsOfPaddingAndUninitializedOutput) {
  checkKernel(InjectedFault::addsToOutput);
  expectFinding(Verdict::undefined, FindingKind::unset, "reads C[0,0]");
  source.findOperand("A")->ld = "k + 2";
  checkKernel(InjectedFault::none);
  expectFinding(Verdict::undefined, FindingKind::leadingDimension, "reads A as if its rows were 5 elements apart");
  EXPECT_THAT(formatMessage(diagnosis.findings.at(1)), HasSubstr("element 5 of A, which is uninitialized padding"));
}

TEST_F(ProductKernel, DetectsADroppedTermWithinTheWorstCaseBound) {
  source.sizes = {{"m", "2"}, {"n", "2"}, {"k", "20000"}};
  source.findOperand("A")->fill = source.findOperand("B")->fill = "positive";
  checkKernel(InjectedFault::none);
  EXPECT_EQ(outcome->verdict, Verdict::match);
  EXPECT_TRUE(diagnosis.findings.empty());
  checkKernel(InjectedFault::lastTermDropped);
  expectFinding(Verdict::mismatch, FindingKind::dimension, "column 19,999");
}

TEST_F(ProductKernel, DetectsAnIntegerSumOnIntegerData) {
  checkKernel(InjectedFault::integerSum);
  expectFinding(Verdict::match, FindingKind::weakTest, "an integer");
  source.findOperand("A")->fill = "random";
  checkKernel(InjectedFault::integerSum);
  expectFinding(Verdict::mismatch, FindingKind::type, "an integer");
}

}  // namespace
}  // namespace blascope

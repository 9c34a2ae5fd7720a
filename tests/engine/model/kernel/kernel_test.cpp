#include <gmock/gmock.h>

#include <cstring>

#include "engine/analysis/benchmark/speed_comparison.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/model/case/built_in_kernels.h"
#include "engine/model/case/program.h"
#include "engine/model/kernel/instrument.h"
#include "engine/model/kernel/regions.h"
#include "engine/model/kernel/source.h"
#include "engine/model/kernel/uninitialized_variables.h"

namespace blascope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

Program bindTestCode(const std::string& code) { return bindCode(code, {{"n", 1000}, {"TILE", 16}}, {{.name = "x"}}); }

std::string makePtx(std::string_view body) {
  return fmt::format(
      ".version 8.0\n.target sm_80\n.address_size 64\n.global .u32 own[2] = {{1, 2}};\n.extern .shared .b8 "
      "s[];\n"
      ".visible .entry other(\n)\n{{\nmembar.gl;\n}}\n.visible .entry k(\n)\n{{\n.reg .b32 %r<9>;\n.loc 1 7 "
      "3\n{}\n}}\n"
      ".file 1 \"/a/blascope-kernel\"\n",
      body);
}
std::string instrumentBody(std::string_view body) { return instrumentPtx(makePtx(body), {"k"}); }
KernelTraits detectBodyTraits(std::string_view body) { return detectKernelTraits(makePtx(body), {"k"}); }

TEST(Launches, EvaluateDim3VariablesAndPreserveCallOrder) {
  const Program program = bindTestCode(
      "dim3 block(TILE, 4), grid;\ngrid.x = (n + block.x - 1) / block.x;\n"
      "for (int i = 0; i < 2; ++i) { k<unsigned int, TILE><<<grid, block, 8 * sizeof(float), 0>>>(x + i, "
      "n);\n"
      "cublasDscal(h, n, 2, x, 1); }");
  ASSERT_THAT(listStepIndices<Launch>(program.steps), ElementsAre(0, 2));
  EXPECT_THAT(listStepIndices<Call>(program.steps), ElementsAre(1, 3));
  EXPECT_EQ(program.findFirstStep(0), &program.steps[1]);
  const Launch& second = program.steps[2].getLaunch();
  EXPECT_EQ(second.name, "k<unsigned int,16>");
  EXPECT_THAT(second.grid, ElementsAre(63, 1, 1));
  EXPECT_THAT(second.block, ElementsAre(16, 4, 1));
  EXPECT_EQ(second.sharedBytes, 32);
  EXPECT_EQ(second.arguments[0].integer, 8);
  ASSERT_EQ(program.launchSites.size(), 1);
  EXPECT_EQ(program.launchSites[0].grid.axes[0].getText(program.code), "(n + block.x - 1) / block.x");
  EXPECT_THAT([] { bindTestCode("k<<<1>>>(x);"); }, ThrowsMessage<InputError>(HasSubstr("<<<grid, block>>>")));
}

TEST(Variables, AreUninitializedIfOnlySelfAssigned) {
  const auto findUseLine = [](std::string_view body) {
    return findUninitializedUseLine(parsePtx(makePtx(body), {"k"}));
  };
  const std::string loop = "ld.global.v2.f32 {%f1, %f4}, [%rd1];\nadd.f32 %f2, %f3, %f4;\nmov.f32 %f3, %f2;\n";
  EXPECT_EQ(findUseLine(loop), 7);
  EXPECT_EQ(findUseLine(loop + "st.global.f32 [%rd1], %f3;"), 7);
  EXPECT_EQ(findUseLine(loop + "mov.f32 %f3, 0f00000000;"), std::nullopt);
  EXPECT_EQ(findUseLine("mov.u32 %r1, %tid.x;\nshfl.sync.down.b32 %r2|%p1, %r1, 1, 31, -1;\nadd.s32 %r3, %r1, %r2;"),
            std::nullopt);
}

TEST(BuiltInKernels, HaveValidLaunchesAndAreAllBenchmarked) {
  for (const std::string& name : getBuiltInKernelNames()) {
    SCOPED_TRACE(name);
    const Case source = loadBuiltInKernel(name);
    const ResolvedCasePtr resolved = resolveCase(source);
    EXPECT_THAT(listActions<Launch>(resolved->program.steps), Not(testing::IsEmpty()));
    for (const Launch& launch : listActions<Launch>(resolved->program.steps))
      EXPECT_EQ(findLaunchConfigError(launch), "");
    EXPECT_THAT(getBuiltInCandidates(), testing::Contains(testing::Field(&BenchmarkCandidate::source, source)));
  }
}

TEST(Launches, ReportInvalidConfigurations) {
  EXPECT_EQ(findLaunchConfigError({.grid = {1, 65535, 1}, .block = {32, 32, 1}}), "");
  EXPECT_THAT(findLaunchConfigError({.block = {64, 32, 1}}), HasSubstr("2,048 threads"));
  EXPECT_THAT(findLaunchConfigError({.grid = {0, 1, 1}}), HasSubstr("no blocks"));
}

TEST(Signatures, ConvertArgumentsAsCDoes) {
  const Signature signature = parseSignature("_Z17blascopeSignatureIPFvPKffmEE");
  EXPECT_THAT(signature, ElementsAre("float const*", "float", "unsigned long"));
  const auto packLaunch = [&](const std::string& code) {
    return packArguments(bindTestCode(code).steps[0].getLaunch(), signature);
  };
  const std::vector<ArgumentBytes> packed = packLaunch("k<<<1, 1>>>(x, 3, 2.9);");
  float factor = 0;
  std::memcpy(&factor, packed[1].data(), sizeof factor);
  EXPECT_EQ(factor, 3);
  EXPECT_EQ(packed[2][0], std::byte{2});
  EXPECT_THAT([&] { packLaunch("k<<<1, 1>>>(x, 3);"); }, ThrowsMessage<InputError>(HasSubstr("takes 3 arguments")));
  EXPECT_THAT([&] { packLaunch("k<<<1, 1>>>(n, 3, 1);"); }, ThrowsMessage<InputError>(HasSubstr("parameter 1 of k")));
  EXPECT_THAT([&] { packLaunch("k<<<1, 1>>>(x, x, 1);"); }, ThrowsMessage<InputError>(HasSubstr("takes a number")));
}

TEST(Instrumentation, RecordsEachGlobalAccess) {
  const std::string store = instrumentBody("$L__BB0_1:\n@!%p1 st.global.v4.f32 [%rd2+-16], {%f1, %f2, %f3, %f4};");
  EXPECT_THAT(store, HasSubstr("add.s64 %bs_at, %rd2, -16;\nmov.b32 %bs_bytes, 16;\n@%p1 mov.b32 %bs_bytes, 0;"));
  EXPECT_THAT(store, HasSubstr(fmt::format("[bs_site], {};", 16 << 16 | 1 << 12 | 7)));
  EXPECT_THAT(store, HasSubstr("@!%p1 st.global.v4.f32 [%bs_at], {%f1, %f2, %f3, %f4};"));
  EXPECT_THAT(instrumentBody("{ atom.add.noftz.f16 %rs2,[%rd1],%rs1; }"), HasSubstr("isspacep.global"));
  EXPECT_THAT(instrumentBody("cp.async.cg.shared.global [%r1], [%rd2], 16, %r2;"),
              HasSubstr("mov.b32 %bs_bytes, %r2;"));
  EXPECT_THAT(instrumentBody("bar.sync 0;"), HasSubstr("bar.sync 0; add.u32 %bs_era"));
  EXPECT_THAT(instrumentBody("ld.shared::cta.f32 %f1, [%r1]; ld.param.u64 %rd1, [p]; ld.global.u32 %r1, [own+4];"),
              Not(HasSubstr("call ")));
}

TEST(Instrumentation, ReportsUntrackedFeatures) {
  EXPECT_FALSE(detectBodyTraits("bar.sync 0;").hasFences) << "only the other kernel has a fence";
  EXPECT_TRUE(detectBodyTraits("bar.sync 1, 64;").hasCustomBarriers);
  EXPECT_TRUE(detectBodyTraits("mov.u32 %r1, s;").usesDynamicSharedMemory);
  EXPECT_EQ(detectBodyTraits("wmma.store.d.sync.aligned.row.m16n16k16.global.f32 [%rd1], {%f1}, %r1;").untracedWrites,
            "wmma.store");
  const KernelTraits prefetch = detectBodyTraits("cp.async.bulk.prefetch.L2.global [%rd1], 16;");
  EXPECT_EQ(prefetch.untracedReads + prefetch.untracedWrites, "");
  EXPECT_EQ(detectBodyTraits("cp.async.bulk.global.shared::cta.bulk_group [%rd1], [%r1], 16;").untracedWrites,
            "cp.async.bulk");
  EXPECT_EQ(detectBodyTraits("cvt.rna.tf32.f32 %r1, %f1;").reducedPrecision, "TF32");
  EXPECT_EQ(detectBodyTraits("cvt.f32.f16 %f1, %rs1;").reducedPrecision, "");
}

TEST(Instrumentation, FindsPredicatesByTheirInnermostDeclaration) {
  const std::string copy = "cp.async.ca.shared.global [%r1], [%rd2], 4, q1;";
  EXPECT_THAT(instrumentBody(".reg .pred a, q<3>;" + copy), HasSubstr("@q1 mov.b32 %bs_bytes, 0;"));
  EXPECT_THAT(instrumentBody(".reg .b32 q1; { .reg .pred q1; }" + copy), HasSubstr("mov.b32 %bs_bytes, q1;"));
}

TEST(Recorder, EndsThreadsAtItsDeadlineOnlyIfNoneCanWaitForThem) {
  const auto exitsAtDeadline = [](std::string_view body) {
    const auto recorder = std::make_unique<recorder::Recorder>();
    describeRegions({.log = 0}, detectBodyTraits(body), std::array{AllocatedBuffer{}}, *recorder);
    return recorder->exitsAtDeadline != 0;
  };
  EXPECT_TRUE(exitsAtDeadline("bar.sync 0;"));
  EXPECT_FALSE(exitsAtDeadline("mbarrier.test_wait.b64 %p1, [%rd1], %rd2;"));
  EXPECT_FALSE(exitsAtDeadline("ld.volatile.shared.u32 %r1, [%r2];"));
}

TEST(SharedMemoryOptIn, NamesTheInstantiationThatALaunchDeduces) {
  const std::string source =
      "template <class T> __device__ T f(T x) { return x; }\n__global__ void plain(double* x) {}\n"
      "template <int N, class T, int M = (N > 1)> __global__ void __launch_bounds__(N) k(T* x) {}";
  for (const auto& [name, expected] :
       {std::pair{"plain", "(plain,"}, {"k<4>", "(k<4,double>,"}, {"k<4, float>", "(k<4,float>,"}})
    EXPECT_THAT(
        formatSharedMemoryOptIn(source, bindTestCode(name + std::string("<<<1, 1>>>(x);")).steps[0].getLaunch(), "1"),
        HasSubstr(expected));
}

TEST(CompilerLog, ParsesErrorLineNumbers) {
  const auto errors = parseCompileErrors(
      "blascope-kernel(3): error: identifier \"z\" is undefined\n  y = z; // error: no\n\n1 error detected");
  ASSERT_EQ(errors.size(), 1);
  EXPECT_EQ(errors[0].line, 3);
  EXPECT_EQ(errors[0].text, "identifier \"z\" is undefined");
  EXPECT_THAT(findKernelNames("__global__ void __launch_bounds__(256) a (int);\n__global__ void b(){}"),
              ElementsAre("a", "b"));
}

}  // namespace
}  // namespace blascope

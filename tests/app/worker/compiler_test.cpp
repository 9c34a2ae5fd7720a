// Compiles and instruments kernels with the toolkit's NVRTC and nvJitLink, which runs ptxas. It needs no GPU.
#include "app/worker/compiler.h"

#include <gmock/gmock.h>

#include "engine/analysis/synthesis/resolve.h"
#include "engine/model/case/built_in_kernels.h"
#include "engine/model/kernel/instrument.h"

namespace blascope {
namespace {

using testing::HasSubstr;

constexpr CompileTarget hopper{90};

CompiledKernels compileSource(const std::string& source, CompileTarget target = hopper) {
  const Launch launch{.name = "k"};
  return compileKernels(source, {launch}, target);
}

void expectCompilesAndLinks(const CompiledKernels& kernels) {
  static const std::string recorder = compileRecorder(hopper);
  ASSERT_TRUE(kernels.report.errors.empty()) << kernels.report.errors[0].text;
  const std::string ptx = instrumentPtx(kernels.ptx, kernels.entries);
  EXPECT_THAT(ptx, HasSubstr("call (bs_to), blascopeRecord"));
  const auto cubin = linkWithToolkit(ptx, recorder, hopper, 255);
  ASSERT_TRUE(cubin) << cubin.error();
  for (const char* symbol : {"blascopeRecorder", "blascopeStart"}) EXPECT_TRUE(cubin->contains(symbol)) << symbol;
}

TEST(Compiler, InstrumentsEveryBuiltInKernel) {
  for (const std::string& name : getBuiltInKernelNames()) {
    SCOPED_TRACE(name);
    const ResolvedCasePtr resolved = resolveCase(loadBuiltInKernel(name));
    expectCompilesAndLinks(
        compileKernels(resolved->source.kernel, listActions<Launch>(resolved->program.steps), hopper));
  }
}

TEST(Compiler, ProvidesTheStandardHeaders) {
  const std::string kernel = R"(
    static_assert(M_PI == 3.141592653589793 && UINT_MAX == ~0U && INT_MIN == -2147483647 - 1);
    static_assert(std::is_same_v<decltype(INT_MIN), int> && std::is_same_v<decltype(std::exp(1.f)), float>);
    static_assert(std::numeric_limits<float>::epsilon() == FLT_EPSILON && INT64_MIN < 0 && UINT8_MAX == 255);
    __global__ void k(float* y) { *y = std::isnan(*y) ? std::tanh(y[1]) : std::pow(*y, 2.f) + std::log(M_E * *y); })";
  for (const std::string includes :
       {"",
        "#include <cmath>\n#include <climits>\n#include <limits>\n#include <type_traits>\n#include <array>\n"
        "#include <utility>\n#include <cuda_fp16.h>\nusing namespace std;\n"})
    expectCompilesAndLinks(compileSource(includes + kernel));
}

TEST(Compiler, InstrumentsAsyncCopiesWhateverTheirRegistersAreNamed) {
  expectCompilesAndLinks(compileSource(R"cuda(
    __global__ void k(const float* x, unsigned shared, int n) {
      asm volatile("{ .reg .pred skip; setp.eq.s32 skip, %2, 0; cp.async.ca.shared.global [%0], [%1], 4, skip; }"
                   :: "r"(shared), "l"(x), "r"(n));
      asm volatile("{ .reg .b32 part; mov.b32 part, %2; cp.async.ca.shared.global [%0], [%1], 4, part; }"
                   :: "r"(shared), "l"(x), "r"(n));
    })cuda"));
}

TEST(Compiler, ReportsErrorsOfTheSourceAndOfTheLinker) {
  const CompiledKernels kernels = compileSource("__global__ void k(float* y) {\n*y = z; }");
  ASSERT_EQ(kernels.report.errors.size(), 1);
  EXPECT_EQ(kernels.report.errors[0].line, 2);
  EXPECT_EQ(kernels.image, "");
  const auto cubin = linkWithToolkit(".version 8.0\n.target sm_90\n.entry k() { nonsense; }", "", hopper, 255);
  ASSERT_FALSE(cubin);
  EXPECT_THAT(cubin.error(), HasSubstr("nvJitLink rejects"));
}

TEST(Compiler, FallsBackToPtxForAGpuNewerThanTheToolkit) {
  const std::vector<int> supported = getSupportedCapabilities();
  EXPECT_FALSE(selectTarget(90, supported).isPtx);
  const CompileTarget target = selectTarget(990, supported);
  EXPECT_TRUE(target.isPtx);
  const std::string directive = fmt::format(".target sm_{}\n", supported.back());
  EXPECT_THAT(compileSource("__global__ void k(float* y) { *y = 1; }", target).image, HasSubstr(directive));
  EXPECT_THAT(compileRecorder(target), HasSubstr(directive));
  EXPECT_THAT(compileArrayKernels(target), HasSubstr(".entry fillArray"));
  EXPECT_THAT([&] { selectTarget(30, supported); },
              testing::ThrowsMessage<DeviceError>(HasSubstr("3.0 is too old for this CUDA Toolkit")));
}

}  // namespace
}  // namespace blascope

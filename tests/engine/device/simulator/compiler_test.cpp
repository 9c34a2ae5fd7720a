#include <filesystem>
#include <numbers>

#include "tests/engine/device/simulator/test_device.h"

namespace blascope::simulator {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(SimulatorCompiler, InstantiatesTemplatesWithStandardHeaders) {
  TestDevice device(R"(#include <cmath>
  #include <climits>
  #include <iostream>
  #include <limits>
  #include <type_traits>
  using namespace std;
  template <class T> __global__ void kernel(T* out) {
    static_assert(is_floating_point_v<T> && !std::is_same<T, float>::value && numeric_limits<int>::min() == INT_MIN);
    out[0] = M_PI, out[1] = std::exp(T(0)), out[2] = UINT_MAX, out[3] = numeric_limits<T>::epsilon();
    out[4] = min(3, 4u) + max(1.5f, 2.5f) + std::max(1, 2) + sqrt(16) + pow(2.0f, 3);
  })",
                    "kernel<double>");
  EXPECT_THAT(device.compilation.kernels[0].signatureSymbol, HasSubstr("blascopeSignatureIPFvPdE"));
  const auto out = device.allocate<double>(5);
  expectCleanRun(device.launch(1, 1, out));
  EXPECT_THAT(device.download(out), ElementsAre(std::numbers::pi, 1, 4294967295.0, 0x1p-52, 19.5));
}

TEST(SimulatorCompiler, LocatesErrors) {
  const auto inSource = compileSource({.source = "__global__ void kernel() {\n  z = 1;\n}", .kernels = {"kernel"}});
  ASSERT_EQ(inSource.errors.size(), 1);
  EXPECT_EQ(inSource.errors[0].location, (SourceLocation{"kernel.cu", 2}));
  EXPECT_THAT(inSource.errors[0].message, HasSubstr("'z'"));
  EXPECT_EQ(compileSource({.source = "__global__ void a() {}", .kernels = {"a", "missing"}}).errors.at(0).kernelIndex,
            1);
}

TEST(SimulatorCompiler, RefusesByNameAndLine) {
  for (const auto& [statement, feature] :
       {std::pair{R"(asm volatile("wgmma.fence.sync.aligned;");)", "wgmma.fence.sync.aligned"},
        {R"(asm volatile("add.cc.u32 %0, %0, 1;" : "+r"(*p));)", "add.cc.u32"},
        {R"(asm volatile("bar.sync 1, 64;");)", "bar.sync"},
        {"*p = tex2D<float>(0, 1, 1);", "tex2D"},
        {"*p = *(int*)malloc(4);", "malloc"},
        {"*p = count(*p);", "recursive call of count"},
        {"*p = (*(int (**)(int))p)(1);", "function pointer"},
        {"cooperative_groups::this_grid().sync();", "grid_group::sync"},
        {"cooperative_groups::tiled_partition<64>(cooperative_groups::this_thread_block());", "more_than_32_threads"},
        {"#include <cub/cub.cuh>", "cub/cub.cuh"}}) {
    SCOPED_TRACE(statement);
    try {
      TestDevice(fmt::format("#include <cooperative_groups.h>\n__device__ int count(int n); __global__ void "
                             "kernel(int* p) {{\n{}\n}}"
                             "\n#line 3\n__device__ int count(int n) {{ return n ? count(n - 1) : 0; }}",
                             statement))
          .launch(1, 1, Address{0});
      ADD_FAILURE() << "it was not refused";
    } catch (const UnsupportedError& error) {
      EXPECT_THAT(error.feature, HasSubstr(feature));
      EXPECT_EQ(error.location.line, 3);
    }
  }
}

TEST(SimulatorCompiler, HidesHostFiles) {
  const std::string path = std::filesystem::absolute("tests/engine/device/simulator/counter_kernels.cu");
  ASSERT_TRUE(std::filesystem::exists(path));
  for (const std::string& source :
       {fmt::format("#include \"{}\"", path), fmt::format("#include <../..{}>", path),
        fmt::format("#include <{}/..{}>", cudaHeaderDirectory, path),
        fmt::format("const char text[] = {{\n#embed \"{}\"\n}};", path),
        fmt::format("#pragma GCC dependency \"{}\"", path),
        fmt::format("#define FILE \"{}\"\n%:inc\\\nlude FILE", path),
        fmt::format("#pragma clang module build m\nmodule m {{}}\n#pragma clang module contents\n#include "
                    "\"{}\"\n#pragma clang module endbuild",
                    path)})
    EXPECT_THROW(compileSource({.source = source}), UnsupportedError) << source;

  const std::string probe =
      fmt::format("#if __has_include(\"{0}\") || __has_embed(\"{0}\")\n#error visible\n#endif", path);
  EXPECT_THAT(compileSource({.source = probe}).errors, testing::IsEmpty());
  EXPECT_EQ(compileSource({.source = probe, .allowsHostFiles = true}).errors.size(), 1);
  EXPECT_THROW(TestDevice(fmt::format(R"(__global__ void kernel() {{ asm(".incbin \"{}\";"); }})", path)).launch(1, 1),
               UnsupportedError);
}

TEST(SimulatorParser, RejectsMalformedPtx) {
  for (const char* text :
       {".entry kernel() {", ".global .b8 bytes[2] = {1, 2, 3};", ".global .b64 big[4294967296][2];", "ret;"})
    EXPECT_THROW(Module{text}, InputError) << text;
}

}  // namespace
}  // namespace blascope::simulator

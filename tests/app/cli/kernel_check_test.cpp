#include <nlohmann/json.hpp>

#include "tests/support/program_test.h"

namespace blascope {
namespace {

using testing::HasSubstr;

class CheckKernelProgram : public ProgramTest {
 protected:
  static std::string getResource(const std::string& name) { return std::filesystem::absolute("resources/" + name); }

  /// Each element repeats its work so often that the launch would take days.
  void saveHugeLaunch(const std::string& index) {
    saveFile("case.toml", fmt::format(R"(format = 1
mean = "y = 2*x"
code = "twice<<<n / 32, 32>>>(x, y);"
kernel = '''
__global__ void twice(const float* x, float* y) {{
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float value;
  for (int repeat = 0; repeat < 20000; ++repeat) value = 2 * x[{}];
  y[i] = value;
}}'''
sizes = {{ n = 8388608 }}
[operands]
x = {{ type = "f32", shape = ["n"], fill = "random" }}
y = {{ type = "f32", shape = ["n"] }}
)",
                                      index));
  }
};

TEST_F(CheckKernelProgram, ReportsAndWritesAFixOfTheSource) {
  const std::string command = "check --device cpu " + getResource("kernel-gallery/wrong-row-stride.toml");
  EXPECT_EQ(runBlascope(command + " --fix fixed.toml"), 1);
  EXPECT_THAT(out, HasSubstr("[index] Line 6 reads `b[p * k + j]`; the formula needs `b[p * n + j]`."));
  EXPECT_THAT(out, HasSubstr("  + for (int p = 0; p < k; ++p) cell += a[i * k + p] * b[p * n + j];"));
  EXPECT_EQ(runBlascope("check fixed.toml --device cpu"), 0);
  runBlascope(command + " --json");
  const auto fix = nlohmann::json::parse(out)["fix"];
  EXPECT_EQ(fix["kernel_change"]["line"], 6);
  EXPECT_THAT(fix["kernel"].get<std::string>(), HasSubstr("b[p * n + j]"));
}

TEST_F(CheckKernelProgram, NeverMatchesALaunchBeyondTheBudget) {
  saveHugeLaunch("i");
  EXPECT_EQ(runBlascope("check case.toml --device cpu --json"), 4);
  const auto report = nlohmann::json::parse(out);
  EXPECT_EQ(report["verdict"], "consistent");
  EXPECT_THAT(report["not_checked"][0].get<std::string>(), HasSubstr("of its 262,144 blocks ran"));
}

TEST_F(CheckKernelProgram, FindsAWrongIndexInALaunchBeyondTheBudget) {
  saveHugeLaunch("i ^ 1");
  EXPECT_EQ(runBlascope("check case.toml --device cpu"), 1);
  EXPECT_THAT(out, HasSubstr("y[0] gets x[1] instead of x[0]"));
  EXPECT_THAT(out, HasSubstr("of its 262,144 blocks ran"));
}

TEST_F(CheckKernelProgram, RefusesHopperCodeByNameAndLine) {
  EXPECT_EQ(runBlascope("check --device cpu " + getResource("kernels/gemm-6-split-precision.toml")), 3);
  EXPECT_THAT(err, testing::ContainsRegex("kernel, line 3: .*wgmma.* is not simulated"));
}

}  // namespace
}  // namespace blascope

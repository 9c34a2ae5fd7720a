#include <gmock/gmock.h>

#include "engine/analysis/diagnose/diagnosis.h"
#include "engine/device/cpu/cpu_device.h"
#include "engine/model/case/case_file.h"

namespace blascope {
namespace {

using testing::HasSubstr;

/// "[kind] message"
std::string describeFirstFinding(const std::string& caseText) {
  const std::unique_ptr<Device> device = makeCpuDevice();
  Checker checker(*device);
  const Finding finding = diagnose(*checker.check(parseCase(caseText), {}), checker).findings.at(0);
  return fmt::format("[{}] {}", getName(finding.kind), formatMessage(finding));
}

std::string describeKernelFault(const std::string& statement) {
  return describeFirstFinding(fmt::format(R"(format = 1
mean = "y = 2*x"
code = "twice<<<1, 64>>>(x, y);"
kernel = "__global__ void twice(const float* x, float* y) {{ int i = threadIdx.x; {} }}"
[operands]
x = {{ type = "f32", shape = [64], fill = "random" }}
y = {{ type = "f32", shape = [64] }}
)",
                                          statement));
}

TEST(ResultPatterns, ExplainAKernelsResult) {
  EXPECT_THAT(describeKernelFault("y[i] = 2 * x[i] + 3;"),
              HasSubstr("[bias] The error of y has a pattern. actual = expected + 3."));
  EXPECT_THAT(describeKernelFault("y[i] = 2 * x[i] + (i / 16 == 2) * x[i] * x[i];"), HasSubstr("[region]"));
  EXPECT_THAT(describeKernelFault("y[i] = x[i] * 0.25f;"), HasSubstr("actual = 0.125 × expected"));
}

TEST(ResultPatterns, ExplainObservedValues) {
  EXPECT_THAT(describeFirstFinding(R"(format = 1
mean = "B = A"
[operands]
A = { type = "f32", shape = [3, 4], order = "row", values = [[1.5, 7.25, 3.5, 9.5], [4.25, 2.5, 8.75, 6.5], [5.5, 0.75, 2.25, 1.25]] }
B = { type = "f32", shape = [3, 4], order = "row", observed = [[1.5, 7.25, 3.5, 9.5], [4.25, 2.5, 8.75, 6.5], [0, 0, 0, 0]] }
)"),
              HasSubstr("[unwritten] The error of the observed B has a pattern. Row 2 is zero"));
}

}  // namespace
}  // namespace blascope

#include <gmock/gmock.h>

#include "engine/analysis/inspect/element_explanation.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/device/cpu/cpu_device.h"
#include "engine/model/case/case_file.h"
#include "tests/engine/analysis/diagnose/diagnosed_case.h"
#include "tests/support/error_message.h"

namespace blascope {
namespace {

using testing::HasSubstr;

/// Checks a kernel whose thread `i` computes row i of the 16×16 matrix Y.
class RowKernel : public testing::Test {
 protected:
  /// `body` starts on line 3 of the kernel.
  std::string checkKernel(const std::string& formula, const std::string& body, const std::string& fill = "random") {
    Case source = parseCase(fmt::format(R"(format = 1
mean = "{}"
code = "layer<<<1, 16>>>(X, b, Y);"
[operands]
X = {{ type = "{}", shape = [16, 16], order = "row", fill = "{}" }}
b = {{ type = "f32", shape = [16], fill = "random" }}
Y = {{ type = "{}", shape = [16, 16], order = "row" }}
)",
                                        formula, getName(type), fill, getName(type)));
    source.kernel = fmt::format(
        "__global__ void layer(const {0}* X, const float* b, {0}* Y) {{\n"
        "  const int i = threadIdx.x; const {0}* x = X + 16 * i; {0}* y = Y + 16 * i;\n{1}\n}}",
        getTraits(type).cName, body);
    const auto device = makeCpuDevice();
    Checker checker(*device);
    const CheckResultPtr outcome = checker.check(source);
    diagnosis = diagnose(*outcome, checker);
    return fmt::format("{} [{}] {}", getName(outcome->verdict),
                       diagnosis.findings.empty() ? "" : getName(diagnosis.findings[0].kind), diagnosis.headline);
  }

  static std::string makeSoftmaxBody(std::string_view shift) {
    return fmt::format(R"(float peak = x[0], total = 0; for (int j = 1; j < 16; ++j) peak = fmaxf(peak, x[j]);
for (int j = 0; j < 16; ++j) total += y[j] = __expf(x[j]{});
for (int j = 0; j < 16; ++j) y[j] /= total;)",
                       shift);
  }

  ElementType type = ElementType::f32;
  Diagnosis diagnosis;
};

TEST_F(RowKernel, SoftmaxMatchesOnlyIfItDoesNotOverflow) {
  EXPECT_THAT(checkKernel("Y = softmax(X)", makeSoftmaxBody(" - peak"), "ramp"), testing::StartsWith("match []"));
  EXPECT_THAT(checkKernel("Y = softmax(X)", makeSoftmaxBody(""), "ramp"),
              testing::AllOf(testing::StartsWith("inaccurate [overflow]"), HasSubstr("has the maximum 256")));
  EXPECT_THAT(diagnosis.findings.at(0).kernelLines, testing::ElementsAre(4));
}

TEST_F(RowKernel, NamesTheVariantThatItComputes) {
  EXPECT_THAT(checkKernel("Y = softmax(X^T)^T", makeSoftmaxBody(" - peak")), HasSubstr("along the other axis"));
  EXPECT_THAT(checkKernel("Y = relu(X + b)", "for (int j = 0; j < 16; ++j) y[j] = x[j] + b[i];"),
              testing::AllOf(testing::StartsWith("mismatch"), HasSubstr("relu left out")));
}

TEST_F(RowKernel, PlainGeluIsTheFormThatTheKernelUses) {
  const std::string body = "for (int j = 0; j < 16; ++j) y[j] = 0.5f * x[j] * (1 + erff(x[j] * 0.70710678f));";
  EXPECT_THAT(checkKernel("Y = gelu(X)", body), testing::StartsWith("match []"));
  EXPECT_THAT(checkKernel("Y = gelu_tanh(X)", body), HasSubstr("write \"Y = gelu_erf(X)\""));
}

TEST_F(RowKernel, ConvertsFloat8AsTheReferenceDoes) {
  for (const ElementType float8 : {ElementType::f8e4m3, ElementType::f8e5m2}) {
    type = float8;
    EXPECT_THAT(checkKernel("Y = X .* b", fmt::format("for (int j = 0; j < 16; ++j) y[j] = {}(float(x[j]) * b[i]);",
                                                      getTraits(type).cName)),
                testing::StartsWith("match []"));
  }
}

TEST_F(RowKernel, SkewedInputsRevealWhatBf16RoundingHides) {
  type = ElementType::bf16;
  const auto checkNorm = [&](std::string_view epsilon) {
    return checkKernel("Y = X ./ sqrt(rowmean(X .* X) + 1e-6)", fmt::format(R"(float total = 0;
for (int j = 0; j < 16; ++j) total += float(x[j]) * float(x[j]);
for (int j = 0; j < 16; ++j) y[j] = float(x[j]) * rsqrtf(total / 16 + {});)",
                                                                            epsilon));
  };
  EXPECT_THAT(checkNorm("1e-6f"), testing::StartsWith("match [precision]"));
  EXPECT_THAT(checkNorm("1e-3f"), testing::Not(testing::StartsWith("match [precision]")));
}

TEST(ReferenceOnly, ShowsTheReferenceAndComparesObservedValues) {
  const auto diagnoseSoftmax = [](const std::string& observed) {
    return DiagnosedCase("Y = softmax(X)", "", "n=2",
                         {"X f32 n,n row values=[[0,0],[0,1]]", "Y f32 n,n row " + observed});
  };
  const DiagnosedCase unchecked = diagnoseSoftmax("");
  EXPECT_EQ(unchecked.outcome->verdict, Verdict::consistent);
  EXPECT_THAT(unchecked.headline, HasSubstr("no cuBLAS call computes this formula"));
  EXPECT_EQ(unchecked.outcome->outputs.at(0).reference.at({}), 0.5);
  EXPECT_FALSE(unchecked.outcome->outputs[0].result.bytes);
  EXPECT_EQ(diagnoseSoftmax("observed=[[0.5,0.5],[0.268941,0.731059]]").outcome->verdict, Verdict::match);
  const DiagnosedCase alongColumns = diagnoseSoftmax("observed=[[0.5,0.268941],[0.5,0.731059]]");
  EXPECT_EQ(alongColumns.outcome->verdict, Verdict::mismatch);
  EXPECT_THAT(alongColumns.hypotheses, testing::Contains(testing::Field(&LayoutHypothesis::description,
                                                                        "the softmax taken along the other axis")));
}

TEST(ReferenceOnly, RealFunctionsRejectComplexArguments) {
  EXPECT_THAT(getErrorMessage([] { DiagnosedCase("y = relu(x)", "", "n=2", {"x cf32 n random", "y cf32 n"}); }),
              HasSubstr("relu needs real values, but x is complex"));
}

TEST(ReferenceOnly, InspectorExpandsEveryOperatorToTheReference) {
  for (const char* formula :
       {"Y = softmax(X*X^T/sqrt(n))*X", "Y = gelu(X + b^T) ./ (2 + b)", "Y = X - colmax(X) + rowmean(X)",
        "Y = X[1:3, 2] [0] * X / max(abs(X))", "Y = applymask(X, relumask(X - b))", "Y = blockscale(X, b)"}) {
    const DiagnosedCase diagnosis(formula, "", "n=10", {"X f32 n,n row random", "b f32 n random", "Y f32 n,n row"});
    const auto replay = std::make_shared<inspect::MemoryReplay>(diagnosis.outcome);
    const inspect::ElementExplanation explanation = inspect::explainElement(replay, 0, {0, 9, 3});
    inspect::WorkBudget budget;
    const auto value = explanation.expectedFormula.expandFormula(100'000, budget).evaluate();
    EXPECT_NEAR(value.value_or(NAN).real(), explanation.reference.real(), 1e-12) << formula;
  }
}

TEST(Broadcast, ScalingByAVectorIsDerivedAndProved) {
  for (const char* formula : {"Y = X .* b", "Y = b^T .* X"}) {
    const DiagnosedCase diagnosis(formula, "", "n=4", {"X f32 n,n row random", "b f32 n random", "Y f32 n,n row"});
    EXPECT_THAT(diagnosis.outcome->resolved->program.code, HasSubstr("cublasSdgmm"));
    EXPECT_TRUE(diagnosis.outcome->isProved);
    EXPECT_EQ(diagnosis.outcome->verdict, Verdict::match);
  }
}

}  // namespace
}  // namespace blascope

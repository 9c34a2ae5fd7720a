#include "tests/engine/frontend/program/run_test.h"

namespace blascope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class LtProgram : public RunTest {
 protected:
  /// A product of A (m×k) and B (k×n). `setup` is on line 21, and the call on line 22. `reference` gives an element of
  /// the expected result from the column-major `sum`, or from the row-major `rowSum`.
  static std::string makeLayer(const std::string& setup, const std::string& reference = "sum") {
    return fmt::format(R"(#include <cublasLt.h>
int main() {{
  const int m = 8, n = 4, k = 12;
  float A[m * k], B[k * n], bias[m], D[m * n], expected[m * n], *dA, *dB, *dBias, *dD, one = 1, zero = 0;
  for (float& value : A) value = rand() % 17 - 8;
  for (float& value : B) value = rand() % 17 - 8;
  for (float& value : bias) value = rand() % 99 + 9;
  cudaMalloc(&dA, sizeof A), cudaMalloc(&dB, sizeof B), cudaMalloc(&dBias, sizeof bias), cudaMalloc(&dD, sizeof D);
  cudaMemcpy(dA, A, sizeof A, cudaMemcpyDefault), cudaMemcpy(dB, B, sizeof B, cudaMemcpyDefault);
  cudaMemcpy(dBias, bias, sizeof bias, cudaMemcpyDefault);
  cublasLtHandle_t handle;
  cublasLtCreate(&handle);
  cublasLtMatmulDesc_t operation;
  cublasLtMatrixLayout_t a, b, d;
  cublasLtMatrixLayoutCreate(&a, CUDA_R_32F, m, k, m);
  cublasLtMatrixLayoutCreate(&b, CUDA_R_32F, k, n, k);
  cublasLtMatrixLayoutCreate(&d, CUDA_R_32F, m, n, m);
  cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  void* workspace = nullptr;
  size_t workspaceSize = 0;
  {}
  cublasLtMatmul(handle, operation, &one, dA, a, dB, b, &zero, dD, d, dD, d, nullptr, workspace, workspaceSize, 0);
  cudaMemcpy(D, dD, sizeof D, cudaMemcpyDefault);
  for (int i = 0; i < m * n; ++i) {{
    float sum = 0, rowSum = 0;
    for (int p = 0; p < k; ++p) sum += A[i % m + p * m] * B[p + i / m * k], rowSum += A[i / n * k + p] * B[p * n + i % n];
    expected[i] = {};
  }}
  return D[0] + D[9] != expected[0] + expected[9];
}}
)",
                       setup, reference);
  }

  /// Returns the patch, after checking that it makes the program match.
  std::string applyPatch(const std::string& source) {
    EXPECT_EQ(checkSource(source, "--fix fix.patch"), 1) << out << err;
    const nlohmann::json failingReport = report;
    EXPECT_EQ(runShell("patch -p0 < fix.patch"), 0) << failingReport;
    EXPECT_EQ(checkSource(readFile(getPath("program.cu"), 1 << 20)), 0) << failingReport << out << err;
    report = failingReport;
    return getText("/fix/patch");
  }

  const std::string biasSetup = R"(const cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_BIAS;
  cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof(epilogue));
  cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &dBias, sizeof(dBias));)";
};

TEST_F(LtProgram, PatchChangesTheInitializerOfAnAttribute) {
  EXPECT_THAT(applyPatch(makeLayer(biasSetup, "fmaxf(0, sum + bias[i % m])")),
              HasSubstr("+  const cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_RELU_BIAS;"));
  EXPECT_EQ(getText("/findings/0/kind"), "epilogue");
  EXPECT_EQ(report["findings"][0]["lines"], nlohmann::json({24, 22}));
}

TEST_F(LtProgram, PatchSetsMissingAttributes) {
  EXPECT_THAT(applyPatch(makeLayer("", "sum + bias[i % m]")),
              HasSubstr("+  cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &dBias, "));
}

TEST_F(LtProgram, PatchCorrectsTheOrderOfLayouts) {
  applyPatch(makeLayer("", "rowSum"));
  EXPECT_EQ(getText("/findings/0/kind"), "order");
}

TEST_F(LtProgram, ActivationThatChangesNothingLeavesNothingOpen) {
  std::string source = makeLayer("cudaMemset(dD, 0, sizeof D);");
  for (int count = 0; count < 2; ++count) source.replace(source.find("- 8;"), 3, "+ 1");
  EXPECT_EQ(checkSource(source), 0) << out << err;
}

TEST_F(LtProgram, ScalarOfAnotherTypeIsTheCause) {
  std::string source = makeLayer("const double unused = 0, factor = 0.5;", "sum / 2");
  EXPECT_EQ(checkSource(source.replace(source.find("&one"), 4, "&factor")), 1) << out << err;
  EXPECT_EQ(report["findings"][0]["lines"], nlohmann::json({22, 18}));
  EXPECT_THAT(getText("/findings/0/message"),
              HasSubstr("factor is declared as double, but cublasLtMatmul takes its bytes as float"));
}

TEST_F(LtProgram, MisusedDescriptorsFailAtTheirLines) {
  EXPECT_EQ(checkSource(makeLayer(R"(long long transpose = CUBLAS_OP_N;
  printf("%d ", cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_TRANSA, &transpose, sizeof transpose));
  cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, dBias, sizeof dBias);
  cublasLtMatrixLayoutDestroy(b);)")),
            1);
  EXPECT_THAT(listFindings(), ElementsAre("type@22", "memory-space@23", "lifetime@25"));
  EXPECT_EQ(getText("/program/stdout"), "7 ");
  EXPECT_THAT(getText("/findings/2/message"), HasSubstr("the matrix layout `b`, which was destroyed on line 24"));
}

TEST_F(LtProgram, OpaqueDescriptorIsCopiedByValue) {
  EXPECT_EQ(checkSource(makeLayer(R"(cublasLtMatrixLayoutOpaque_t first, second;
  cublasLtMatrixLayoutInit(&first, CUDA_R_32F, m, k, m);
  second = first, a = &first;
  int64_t ld = 99, size = 0;
  cublasLtMatrixLayoutSetAttribute(&second, CUBLASLT_MATRIX_LAYOUT_LD, &ld, sizeof ld);
  cublasLtMatrixLayoutGetAttribute(&first, CUBLASLT_MATRIX_LAYOUT_LD, &ld, sizeof ld, (size_t*)&size);
  printf("%ld %ld", ld, size);)")),
            0)
      << out << err;
  EXPECT_EQ(getText("/program/stdout"), "8 8");
}

TEST_F(LtProgram, EmptyHeuristicNamesTheRuleAndShortWorkspaceIsAnOverrun) {
  EXPECT_EQ(checkSource(makeLayer(R"(cublasLtMatrixLayout_t fp8;
  cublasLtMatrixLayoutCreate(&fp8, CUDA_R_8F_E4M3, 16, 16, 16);
  cublasLtMatrixLayout_t output;
  cublasLtMatrixLayoutCreate(&output, CUDA_R_16BF, 16, 16, 16);
  cublasLtMatmulPreference_t preference;
  cublasLtMatmulPreferenceCreate(&preference);
  cublasLtMatmulHeuristicResult_t result;
  int count = -1, status = cublasLtMatmulAlgoGetHeuristic(handle, operation, fp8, fp8, output, output, preference, 1, &result, &count);
  printf("%d %d", status, count), cudaMalloc(&workspace, 1024), workspaceSize = 4096;)")),
            1);
  EXPECT_THAT(listFindings(), ElementsAre("transpose@28", "overrun@30"));
  EXPECT_THAT(getText("/findings/0/message"), HasSubstr("transa"));
  EXPECT_EQ(getText("/program/stdout"), "15 0");
}

TEST_F(LtProgram, FormatOfNewerGpuIsRefusedByName) {
  EXPECT_EQ(checkSource(makeLayer("cublasLtMatrixLayoutCreate(&a, CUDA_R_4F_E2M1, m, k, m);")), 3);
  EXPECT_THAT(getText("/stopped"), HasSubstr("CUDA_R_4F_E2M1"));
}

TEST_F(LtProgram, StoredStepOpensAsCase) {
  const std::string accumulation = "cudaMemcpy(dD, A, sizeof D, cudaMemcpyDefault), zero = 1;";
  for (const auto& [setup, reference, term] :
       {std::tuple{biasSetup, "sum + bias[i % m]", "dBias"}, {accumulation, "sum + A[i]", "dD"}}) {
    ASSERT_EQ(checkSource(makeLayer(setup, reference), "-o run.capture"), 0) << out << err;
    ASSERT_EQ(runBlascope(fmt::format(
                  "capture --read run.capture --call 1 --order col --mean 'dD = dA*dB + {}' --case step.toml", term)),
              0)
        << err;
    EXPECT_EQ(runBlascope("check step.toml --device cpu"), 0) << out << err;
    EXPECT_THAT(out, testing::Not(HasSubstr("random values")));
  }
}

}  // namespace
}  // namespace blascope

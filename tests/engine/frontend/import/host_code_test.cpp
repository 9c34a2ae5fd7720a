// Mistakes, and correct variations, in the host code around a correct call.
#include <gmock/gmock.h>

#include "tests/support/cpu_assessor.h"

namespace blascope {
namespace {

using testing::Contains;
using testing::HasSubstr;

class HostCode : public testing::Test {
 protected:
  static constexpr std::string_view upload = "cudaMemcpy(dA, A, m * k * sizeof(float), cudaMemcpyHostToDevice);";
  static constexpr std::string_view download = "cudaMemcpy(C, dC, m * n * sizeof(float), cudaMemcpyDeviceToHost);";
  static constexpr std::string_view call =
      "cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &alpha, dB, n, dA, k, &beta, dC, n);";

  /// Imports the program with each `original` replaced. Returns the verdict and the first finding's kind.
  std::string checkProgram(std::initializer_list<std::pair<std::string_view, std::string>> replacements,
                           const Answers& answers = {{{Question::Kind::mean, ""}, "dC = dA*dB"},
                                                     {{Question::Kind::order, ""}, "row"}}) {
    std::string source = fmt::format(R"(int main() {{
      const int m = 4, n = 5, k = 3;
      float *A = (float*)malloc(m * k * sizeof(float)), *B = (float*)malloc(k * n * sizeof(float));
      float *C = (float*)malloc(m * n * sizeof(float)), *dA, *dB, *dC, alpha = 1, beta = 0;
      load(A, B);
      cublasHandle_t h; cublasCreate(&h);
      cudaMalloc(&dA, m * k * sizeof(float)); cudaMalloc(&dB, k * n * sizeof(float)); cudaMalloc(&dC, m * n * sizeof(float));
      {}
      cudaMemcpy(dB, B, k * n * sizeof(float), cudaMemcpyHostToDevice);
      /*before*/
      {}
      {}
      for (int i = 0; i < m; ++i) for (int j = 0; j < n; ++j) printf("%g ", C[i * n + j]); }})",
                                     upload, call, download);
    for (const auto& [original, replacement] : replacements)
      source.replace(source.find(original), original.size(), replacement);
    const Import imported = importSource(source, answers);
    if (!imported.error.empty()) return imported.error;
    importedCase = imported.importedCase;
    const CheckResultPtr outcome = assessor_.checkCase(importedCase);
    diagnosis = assessor_.diagnoseResult(*outcome);
    report = importedCase.lesson;
    for (const Finding& finding : diagnosis.findings) report += " " + formatMessage(finding);
    if (!isFault(outcome->verdict)) return std::string(getName(outcome->verdict));
    return fmt::format("{} {}", getName(outcome->verdict), getName(diagnosis.findings.at(0).kind));
  }

  Case importedCase;
  Diagnosis diagnosis;
  std::string report;

 private:
  CpuAssessor assessor_;
};

TEST_F(HostCode, AnalyzesMultipartCopies) {
  EXPECT_EQ(checkProgram({}), "match");
  EXPECT_THAT(report, HasSubstr("Random values are used for dA and dB"));
  const std::string firstRow = "cudaMemcpy(C, dC, n * sizeof(float), cudaMemcpyDeviceToHost);";
  EXPECT_EQ(
      checkProgram(
          {{download, firstRow + "cudaMemcpy(C + n, dC + n, (m - 1) * n * sizeof(float), cudaMemcpyDeviceToHost);"}}),
      "match");
  EXPECT_EQ(
      checkProgram({{download, firstRow + "cudaMemcpy(C + n, dC + n, n * sizeof(float), cudaMemcpyDeviceToHost);"}}),
      "mismatch short-copy");
  const std::string rowCopy = "cudaMemcpy(dA + i * k, A + i * k, k * sizeof(float), cudaMemcpyHostToDevice);";
  EXPECT_EQ(checkProgram({{upload, "for (int i = 0; i < m; ++i) " + rowCopy}}), "match");
  EXPECT_EQ(checkProgram({{upload, "for (int i = 0; i < k; ++i) " + rowCopy}}), "undefined short-copy");
  EXPECT_EQ(checkProgram({{upload, "int i = 1; " + rowCopy}}), "undefined copy");
}

TEST_F(HostCode, AnalyzesPitchedCopies) {
  const auto formatCopy = [](std::string_view width) {
    return fmt::format("cudaMemcpy2D(dA, k * sizeof(float), A, k * sizeof(float), {}, m, cudaMemcpyHostToDevice);",
                       width);
  };
  EXPECT_EQ(checkProgram({{upload, formatCopy("k * sizeof(float)")}}), "match");
  EXPECT_EQ(checkProgram({{upload, formatCopy("k")}}), "undefined copy");
  EXPECT_THAT(report, HasSubstr("the width k is in elements"));
  EXPECT_EQ(checkProgram({{upload, "cublasSetMatrix(k, m, sizeof(float), A, k, dA, k);"}}), "match");
  EXPECT_EQ(checkProgram({{upload, "cublasSetMatrix(k, m, sizeof(float), A, m, dA, k);"}}), "undefined copy");
  EXPECT_EQ(checkProgram({{"malloc(m * n *", "malloc(m * (n + 1) *"},
                          {download, "cublasGetMatrix(n, m, sizeof(float), dC, n, C, n + 1);"}}),
            "undefined copy");
  EXPECT_THAT(report, HasSubstr("with a pitch of 24 bytes"));
}

TEST_F(HostCode, RejectsOversizedCopy) {
  EXPECT_EQ(checkProgram({{"A, m * k * sizeof(float), cuda", "A, m * n * sizeof(float), cuda"}}), "rejected copy");
  EXPECT_THAT(report, HasSubstr("cudaErrorInvalidValue"));
  ASSERT_TRUE(diagnosis.fix);
  EXPECT_EQ(diagnosis.fix->repaired.findOperand("dA")->uploadBytes, "");
}

TEST_F(HostCode, ReportsEachHostCodeFault) {
  const auto expectFault = [&](std::string_view original, const std::string& replacement, const char* cause,
                               const char* message) {
    EXPECT_EQ(checkProgram({{original, replacement}}), cause) << replacement;
    EXPECT_THAT(report, HasSubstr(message)) << replacement;
    EXPECT_EQ(checkProgram({{original, replacement}}, {}), cause) << replacement;
  };
  expectFault(download, "", "mismatch short-copy", "the host reads C, but nothing copies dC back");
  expectFault("(C, dC, m * n", "(C, dA, m * k", "mismatch short-copy", "nothing copies dC back");
  expectFault("(C, dC,", "(dC, C,", "rejected copy", "dC is in device memory");
  expectFault("(C, dC,", "(&C, dC,", "undefined copy", "&C is the address of the pointer");
  expectFault("(dA, A,", "(dA, &A,", "undefined copy", "&A is the address of the pointer");
  expectFault("/*before*/", "cudaFree(dA);", "undefined lifetime", "Line 10: dA is freed");
  expectFault("cublasCreate(&h);", "", "undefined lifetime", "cublasCreate is never called");
  expectFault("alpha = 1", "alpha = 1 / 2", "mismatch scalar", "alpha");
  expectFault("C[i * n", "C[i * m", "mismatch leading-dimension", "n long but only m apart");
  expectFault(upload, "cudaMemset(dA, 1, m * k * sizeof(float));", "undefined copy", "sets each byte");
}

TEST_F(HostCode, UnanalyzedCodePreventsMatch) {
  EXPECT_EQ(checkProgram({{"/*before*/", "if (failed()) { cudaFree(dA); return 1; }"}}), "match");
  for (const auto& replacement : {std::pair<std::string_view, std::string>(download, "fetch(C, dC);"),
                                  {upload, "cudaMemcpy(dA, A, countBytes(A), cudaMemcpyHostToDevice);"},
                                  {"cudaMemcpy(C,", "cudaMemcpyAsync(C,"},
                                  {"load(A, B);", "load(B); for (int i = 0; i < m; ++i) A[i] = rand();"}}) {
    EXPECT_EQ(checkProgram({replacement}), "consistent") << replacement.second;
    EXPECT_THAT(importedCase.assumed, Contains("host_code")) << replacement.second;
  }
}

TEST_F(HostCode, AnotherCallThatWritesTheOutputPreventsAVerdict) {
  const std::string splitK =
      "cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, n, m, 2, &alpha, dB, n, dA, k, &beta, dC, n);\n"
      "cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, n, m, 1, &alpha, dB + 2 * n, n, dA + 2, k, &alpha, dC, n);";
  EXPECT_EQ(checkProgram({{call, splitK}}), "consistent");
  EXPECT_THAT(report, HasSubstr("Left unchecked: cublasSgemm on line 12"));
  EXPECT_EQ(checkProgram({{call, splitK}}, {}), "consistent");
  EXPECT_EQ(checkProgram({{"/*before*/", std::string(call)}}), "match") << "a warm-up call";
}

TEST_F(HostCode, AVectorArgumentMayBeALineOfAStatedMatrix) {
  const std::string loop =
      "for (int i = 0; i < m; ++i) cublasSgemv(h, CUBLAS_OP_N, n, k, &alpha, dB, n, dA + i * k, 1, &beta, dC + i * n, "
      "1);";
  Answers answers{{{Question::Kind::mean, ""}, "dC = dA*dB"},
                  {{Question::Kind::order, ""}, "row"},
                  {{Question::Kind::shape, "dA"}, "m,k"},
                  {{Question::Kind::shape, "dC"}, "m,n"}};
  EXPECT_EQ(checkProgram({{call, loop}}, answers), "match");
  answers[{Question::Kind::order, "dA"}] = "col";
  EXPECT_THAT(checkProgram({{call, loop}}, answers), testing::StartsWith("mismatch"));
}

TEST_F(HostCode, OneCounterNameDoesNotProveColumnMajor) {
  checkProgram({{"load(A, B);", "load(B); for (int o = 0; o < m; ++o) for (int i = 0; i < k; ++i) A[o * k + i] = o;"}},
               {});
  EXPECT_THAT(importedCase.assumed, Contains("dA.order"));
}

}  // namespace
}  // namespace blascope

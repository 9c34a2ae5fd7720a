#include <gmock/gmock.h>

#include "tests/engine/analysis/diagnose/diagnosed_case.h"
#include "tests/support/error_message.h"

namespace blascope {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

std::string formatLtAttribute(const std::string& name, const std::string& type, const std::string& value) {
  return fmt::format(
      "{1} v{0} = {2};\ncublasLtMatmulDescSetAttribute(op, CUBLASLT_MATMUL_DESC_{0}, &v{0}, sizeof(v{0}));\n", name,
      type, value);
}

/// Y = X*W on row-major n×n floats, as people write it: transposed, with one layout for all matrices.
DiagnosedCase diagnoseLinearLayer(const std::string& formula, const std::string& attributes,
                                  const std::string& bias = "b f32 n random") {
  return {formula,
          "cublasLtMatmulDesc_t op = NULL;\nCHECK(cublasLtMatmulDescCreate(&op, CUBLAS_COMPUTE_32F, CUDA_R_32F));\n" +
              attributes +
              "cublasLtMatrixLayout_t layout;\ncublasLtMatrixLayoutCreate(&layout, CUDA_R_32F, n, n, n);\n"
              "cublasLtMatmulHeuristicResult_t result = {};\nconst float alpha = 1, beta = 0;\n"
              "cublasLtMatmul(lt, op, &alpha, W, layout, X, layout, &beta, Y, layout, Y, layout, &result.algo, "
              "workspace, size, stream);\ncublasLtMatmulDescDestroy(op);",
          "n=4",
          {"X f32 n,n row random", "W f32 n,n row random", bias, "Y f32 n,n row"}};
}

std::string formatBiasAttributes(const std::string& epilogue) {
  return formatLtAttribute("EPILOGUE", "cublasLtEpilogue_t", "CUBLASLT_EPILOGUE_" + epilogue) +
         "cublasLtMatmulDescSetAttribute(op, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &b, sizeof(b));\n";
}

DiagnosedCase diagnoseFloat8Product(const std::string& formula, const std::string& attributes,
                                    const std::string& order = "row") {
  return {formula,
          fmt::format("cublasLtMatmulDesc_t op;\ncublasLtMatmulDescCreate(&op, CUBLAS_COMPUTE_32F, CUDA_R_32F);\n{}"
                      "cublasLtMatrixLayout_t a, c;\ncublasLtMatrixLayoutCreate(&a, CUDA_R_8F_E4M3, n, n, n);\n"
                      "cublasLtMatrixLayoutCreate(&c, CUDA_R_16BF, n, n, n);\n"
                      "cublasLtMatmul(lt, op, 1, A, a, B, a, 0, D, c, D, c, NULL, NULL, 0, 0);",
                      attributes),
          "n=16",
          {"A f8e4m3 n,n random " + order, "B f8e4m3 n,n col random", "D bf16 n,n col", "sa f32 - fill=0.99",
           "sb f32 - fill=2"}};
}

TEST(LtDiagnosis, CorrectLinearLayerMatches) {
  const DiagnosedCase diagnosis = diagnoseLinearLayer("Y = relu(X*W + b^T)", formatBiasAttributes("RELU_BIAS"));
  EXPECT_EQ(getName(diagnosis.outcome->verdict), "match");
  EXPECT_EQ(diagnosis.formatFindings(), "");
}

TEST(LtDiagnosis, WrongEpilogueIsEditedInPlace) {
  const DiagnosedCase diagnosis = diagnoseLinearLayer("Y = relu(X*W + b^T)", formatBiasAttributes("BIAS"));
  EXPECT_EQ(diagnosis.formatFindings(),
            "[epilogue] CUBLASLT_MATMUL_DESC_EPILOGUE is CUBLASLT_EPILOGUE_BIAS, but Y = relu(X*W + b^T) needs "
            "CUBLASLT_EPILOGUE_RELU_BIAS.");
  EXPECT_THAT(diagnosis.getFixedCode(), HasSubstr("vEPILOGUE = CUBLASLT_EPILOGUE_RELU_BIAS;"));
}

TEST(LtDiagnosis, MissingAttributesAreAdded) {
  const DiagnosedCase diagnosis = diagnoseLinearLayer("Y = X*W + b^T", "");
  EXPECT_THAT(diagnosis.formatFindings(), StartsWith("[epilogue] CUBLASLT_MATMUL_DESC_EPILOGUE is not set"));
  EXPECT_THAT(diagnosis.getFixedCode(), HasSubstr("(op, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &b, sizeof(b));"));
}

TEST(LtDiagnosis, SharedLayoutIsReplacedForOneMatrix) {
  const DiagnosedCase diagnosis = diagnoseLinearLayer("Y = X^T*W", "");
  ASSERT_TRUE(diagnosis.fix);
  EXPECT_THAT(diagnosis.getFixedCode(), HasSubstr("cublasLtMatrixLayoutCreate(&layout, CUDA_R_32F, n, n, n);"));
}

TEST(LtDiagnosis, LayoutOfBothCAndDIsEditedInPlace) {
  const DiagnosedCase diagnosis(
      "D = A*A",
      "cublasLtMatmulDesc_t op;\ncublasLtMatmulDescCreate(&op, CUBLAS_COMPUTE_32F, CUDA_R_32F);\n"
      "cublasLtMatrixLayout_t a, d;\ncublasLtMatrixLayoutCreate(&a, CUDA_R_32F, n, n, n);\n"
      "cublasLtMatrixLayoutCreate(&d, CUDA_R_32F, n, n, n);\n"
      "cublasLtMatmul(lt, op, 1, A, a, A, a, 0, D, d, D, d, NULL, NULL, 0, 0);",
      "n=3", {"A f32 n,n col random", "D f32 n,n row"});
  EXPECT_EQ(diagnosis.getFixSummary(), "Set orderD to CUBLASLT_ORDER_ROW.");
  EXPECT_THAT(diagnosis.getFixedCode(), HasSubstr("0, D, d, D, d, NULL"));
}

TEST(LtDiagnosis, ExchangedLayoutsAreExchangedInTheCall) {
  const DiagnosedCase diagnosis(
      "D = A*B",
      "cublasLtMatmulDesc_t op;\ncublasLtMatmulDescCreate(&op, CUBLAS_COMPUTE_32F, CUDA_R_32F);\n"
      "cublasLtMatrixLayout_t a, b, d;\ncublasLtMatrixLayoutCreate(&a, CUDA_R_32F, m, k, m);\n"
      "cublasLtMatrixLayoutCreate(&b, CUDA_R_32F, k, n, k);\ncublasLtMatrixLayoutCreate(&d, CUDA_R_32F, m, n, m);\n"
      "cublasLtMatmul(lt, op, 1, A, b, B, a, 0, D, d, D, d, NULL, NULL, 0, 0);",
      "m=2 n=4 k=3", {"A f32 m,k col random", "B f32 k,n col random", "D f32 m,n col"});
  EXPECT_THAT(diagnosis.getFixedCode(), HasSubstr("1, A, a, B, b, 0"));
  EXPECT_THAT(diagnosis.getFixedCode(), HasSubstr("(&a, CUDA_R_32F, m, k, m)"));
}

TEST(LtDiagnosis, TyposNameTheirCause) {
  const auto getError = [](const std::string& code) {
    return getErrorMessage([&] { diagnoseLinearLayer("Y = X*W", code); });
  };
  EXPECT_THAT(getError("cublasLtMatmulDescSetAtribute(op);"), HasSubstr("is cublasLtMatmulDescSetAttribute"));
  EXPECT_THAT(getError("cublasLtEpilog_t e = CUBLASLT_EPILOGUE_BIAS;"), HasSubstr("cublasLtEpilog_t is not the type"));
  EXPECT_THAT(getError("cublasLtMatrixLayoutSetAttribute(op, CUBLASLT_MATMUL_DESC_TRANSA, &b, 4);"),
              HasSubstr("op is a cublasLtMatmulDesc_t"));
  EXPECT_THAT(getError("cublasLtMatmulDescSetAttribute(op, CUBLASLT_MATMUL_DESC_BIAS_POINTER, b, 8);"),
              HasSubstr("as in &b"));
}

TEST(LtDiagnosis, BiasAlongTheWrongAxis) {
  const DiagnosedCase diagnosis = diagnoseLinearLayer("Y = X*W + b", formatBiasAttributes("BIAS"));
  EXPECT_EQ(getName(diagnosis.outcome->verdict), "mismatch");
  EXPECT_THAT(diagnosis.formatFindings(),
              StartsWith("[epilogue] The epilogue adds b[i] to column i of Y, but the formula adds it to row i."));
  EXPECT_THAT(diagnosis.getFixSummary(), StartsWith("Store Y column-major"));
  EXPECT_THAT(diagnosis.getFixedCode(), HasSubstr("CUBLASLT_EPILOGUE_BIAS"));
}

TEST(LtDiagnosis, BiasOfAnotherType) {
  const DiagnosedCase diagnosis = diagnoseLinearLayer("Y = X*W + b^T", formatBiasAttributes("BIAS"), "b f64 n random");
  EXPECT_THAT(diagnosis.formatFindings(),
              StartsWith("[type] b holds double, but biasType is not set, so cuBLAS takes the bytes as float"));
}

TEST(LtDiagnosis, MissingScaleIsAMismatchEvenNearOne) {
  const DiagnosedCase diagnosis =
      diagnoseFloat8Product("D = sa*sb*A*B", formatLtAttribute("TRANSA", "cublasOperation_t", "CUBLAS_OP_T") +
                                                 formatLtAttribute("B_SCALE_POINTER", "const float*", "sb"));
  EXPECT_EQ(getName(diagnosis.outcome->verdict), "mismatch");
  EXPECT_THAT(diagnosis.formatFindings(),
              StartsWith("[scale] CUBLASLT_MATMUL_DESC_A_SCALE_POINTER is not set, but D = sa*sb*A*B needs sa."));
  EXPECT_TRUE(diagnosis.fix);
}

TEST(LtDiagnosis, RejectionNamesTheRule) {
  const DiagnosedCase diagnosis = diagnoseFloat8Product("D = A*B", "", "col");
  EXPECT_EQ(diagnosis.outcome->status, Status::notSupported);
  EXPECT_THAT(diagnosis.formatFindings(), HasSubstr("FP8 needs transa = T on this GPU"));
  EXPECT_THAT(diagnosis.getFixSummary(), HasSubstr("A row-major"));
}

TEST(LtDiagnosis, NewerFormatsAreRefusedByName) {
  const auto getRefusal = [](const std::string& value) {
    return getErrorMessage([&] { diagnoseFloat8Product("D = A*B", formatLtAttribute("A_SCALE_MODE", "int", value)); });
  };
  EXPECT_THAT(getRefusal("CUBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0"), HasSubstr("VEC32_UE8M0 needs a Blackwell GPU"));
  EXPECT_THAT(getRefusal("1"), HasSubstr("VEC16_UE4M3 needs a Blackwell GPU"));
}

TEST(LtDiagnosis, AttributeOfTheWrongSizeIsAnError) {
  EXPECT_THAT(getErrorMessage([] { diagnoseLinearLayer("Y = X*W", formatLtAttribute("EPILOGUE_AUX_LD", "int", "8")); }),
              HasSubstr("CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD takes 8 bytes, but is given 4"));
}

TEST(LtDiagnosis, BatchHasOneAmaxForAllItsEntries) {
  const DiagnosedCase diagnosis("D = A*B; amax = batchmax(max(abs(A*B)))", "", "n=16",
                                {"A f8e4m3 3,n,n row fill='1+b%2'", "B f8e4m3 3,n,n col fill=1", "D f8e4m3 3,n,n col",
                                 "amax f32 - memory='device'"});
  EXPECT_EQ(getName(diagnosis.outcome->verdict), "match");
  EXPECT_EQ(diagnosis.outcome->outputs.at(1).result.at({}), 32.0);
}

TEST(LtDiagnosis, DerivesOneCallForEachForm) {
  struct Form {
    std::string formula, attribute;
    std::vector<std::string> operands;
  };
  const std::vector<std::string> halves{"A f16 m,k col random", "B f16 k,n col random", "D f16 m,n col"};
  const std::vector<std::string> bytes{"A f8e4m3 m,k row random", "B f8e4m3 k,n col random", "D bf16 m,n col"};
  const auto extend = [](std::vector<std::string> operands, std::initializer_list<std::string> others) {
    return operands.append_range(others), operands;
  };
  for (const auto& [formula, attribute, operands] : std::vector<Form>{
           {"Z = A*B + b then D = gelu(Z)", "GELU_AUX_BIAS", extend(halves, {"Z f16 m,n col", "b f16 m random"})},
           {"D = relu(A*B); M = relumask(A*B)", "RELU_AUX", extend(halves, {"M i8 m/8,n col ld=16"})},
           {"D = applymask(A*B, M) then g = rowsum(D)", "DRELU_BGRAD",
            extend(halves, {"M i8 m/8,n col random ld=16", "g f16 m"})},
           {"D = (A*B) .* dgelu(Z)", "DGELU", extend(halves, {"Z f16 m,n col random"})},
           {"D = v .* (A*B)",
            "ALPHA_DEVICE_VECTOR_BETA_HOST",
            {"A i8 m,k row random", "B i8 k,n col random", "D i8 m,n col", "v f32 m fill=0.1"}},
           {"D = u .* (A*B) .* v^T", "OUTER_VEC_32F", extend(bytes, {"u f32 m random", "v f32 n random"})},
           {"D = blockscale(A, S)*blockscale(B, T)", "BLK128x128_32F",
            extend(bytes, {"S f32 m,k/128 col random", "T f32 k/128,1 col random"})},
           {"D = s*(A*B); top = max(abs(A*B))",
            "AMAX_D_POINTER",
            {bytes[0], bytes[1], "D f8e4m3 m,n col", "s f32 - fill=2", "top f32 -"}}}) {
    const DiagnosedCase diagnosis(formula, "", "m=32 n=16 k=256", operands);
    const Program& program = diagnosis.outcome->resolved->program;
    EXPECT_EQ(getName(diagnosis.outcome->verdict), "match") << formula << ": " << diagnosis.headline;
    EXPECT_EQ(program.steps.size(), 1) << formula;
    EXPECT_THAT(program.code, HasSubstr(attribute)) << formula;
  }
}

}  // namespace
}  // namespace blascope

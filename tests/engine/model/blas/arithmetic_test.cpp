#include "engine/model/blas/arithmetic.h"

#include <gtest/gtest.h>

#include "engine/analysis/check/checker.h"
#include "engine/model/case/case_file.h"

namespace blascope {
namespace {

/// Checks a GemmEx call on the CPU model. `arguments` are its compute type and algorithm.
CheckResultPtr checkProduct(std::string_view mathMode, std::string_view arguments, int bits = 32) {
  const auto device = openDevice({.kind = DeviceChoice::Kind::cpu});
  return Checker(*device).check(parseCase(fmt::format(R"(mean = "C = A*A"
code = '''cublasSetMathMode(h, {0});
cublasGemmEx(h, CUBLAS_OP_N, CUBLAS_OP_N, 8, 8, 8, 1, A, CUDA_R_{2}F, 8, A, CUDA_R_{2}F, 8, 0, C, CUDA_R_{2}F, 8, {1});'''
[operands]
A = {{ type = "f{2}", shape = [8, 8], order = "col", fill = "random" }}
C = {{ type = "f{2}", shape = [8, 8], order = "col" }})",
                                                      mathMode, arguments, bits)));
}

TEST(Arithmetic, FollowsTheComputeTypeTheAlgorithmAndTheMathMode) {
  struct Row {
    std::string_view mathMode, arguments, reducedType;
    int bits = 32;
  };
  for (const Row& row : std::initializer_list<Row>{
           {"CUBLAS_DEFAULT_MATH", "CUBLAS_COMPUTE_32F, CUBLAS_GEMM_AUTOTUNE", ""},
           {"CUBLAS_DEFAULT_MATH", "CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_GEMM_AUTOTUNE", "TF32"},
           {"CUBLAS_DEFAULT_MATH", "CUDA_R_32F, CUBLAS_GEMM_DEFAULT_TENSOR_OP", "f16"},
           {"CUBLAS_PEDANTIC_MATH", "CUDA_R_32F, CUBLAS_GEMM_DEFAULT_TENSOR_OP", ""},
           {"CUBLAS_PEDANTIC_MATH", "CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_GEMM_DEFAULT", "TF32"},
           {"CUBLAS_DEFAULT_MATH", "CUBLAS_COMPUTE_32F_EMULATED_16BFX9, CUBLAS_GEMM_DEFAULT", ""},
           {"CUBLAS_FP32_EMULATED_BF16X9_MATH", "CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT", ""},
           {"CUBLAS_DEFAULT_MATH", "CUBLAS_COMPUTE_64F_EMULATED_FIXEDPOINT, CUBLAS_GEMM_DEFAULT", "", 64},
           {"CUBLAS_FP64_EMULATED_FIXEDPOINT_MATH", "CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT", "", 64}}) {
    SCOPED_TRACE(fmt::format("{} with {}", row.arguments, row.mathMode));
    const CheckResultPtr outcome = checkProduct(row.mathMode, row.arguments, row.bits);
    EXPECT_EQ(outcome->verdict, Verdict::match);
    EXPECT_EQ(getArithmetic(outcome->resolved->program.steps.at(0).getCall()).reducedPrecision, row.reducedType);
  }
}

TEST(Arithmetic, RejectsAnEmulatedTypeOfAnotherWidth) {
  EXPECT_EQ(checkProduct("0", "CUBLAS_COMPUTE_64F_EMULATED_FIXEDPOINT, CUBLAS_GEMM_DEFAULT")->status,
            Status::notSupported);
}

}  // namespace
}  // namespace blascope

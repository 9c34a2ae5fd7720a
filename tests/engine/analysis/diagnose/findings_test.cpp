// One test for each kind of finding that a library call can have, including its message.
#include <gmock/gmock.h>

#include "engine/device/cpu/cpu_device.h"
#include "tests/engine/analysis/diagnose/diagnosed_case.h"

namespace blascope {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

DiagnosedCase diagnoseSgemm(const std::string& arguments, const std::string& keys = "col") {
  return {"C = A*B", "cublasSgemm(h, " + arguments + ");", "m=3 n=5 k=4", makeProductOperands(keys)};
}

TEST(FindingMessage, CapitalizesAClauseOnlyWhereItStartsASentence) {
  Finding finding{FindingKind::unwritten, FindingText::fromClause("the code never writes {}.", "C")};
  EXPECT_EQ(formatMessage(finding), "The code never writes C.");
  EXPECT_EQ(formatMessage(makeWeakTestFinding(finding, "Mismatches at n = 2")),
            "Mismatches at n = 2: the code never writes C.");
  finding.role = Finding::Role::consequence;
  EXPECT_EQ(formatMessage(finding), "As a result, the code never writes C.");
  finding.message = "C is never written.";
  EXPECT_EQ(formatMessage(finding), "As a result, C is never written.");
  EXPECT_EQ(formatMessage({FindingKind::unset, "x is uninitialized."}), "x is uninitialized.");
}

TEST(Finding, Order) {
  const DiagnosedCase diagnosis = diagnoseSgemm("OP_N, OP_N, m, n, k, 1, A, m, B, k, 0, C, m", "row");
  EXPECT_EQ(diagnosis.formatFindings(), "[order] A, B and C are stored row-major, but cuBLAS reads column-major.");
  EXPECT_EQ(diagnosis.headline,
            "Mismatch in 15 of 15 elements. A, B and C are stored row-major, but cuBLAS reads column-major. Exchange A "
            "with B, and m with n; set lda and ldc to n.");
}

TEST(Finding, OrderComesBeforeTheRejectionThatItCauses) {
  const DiagnosedCase diagnosis("C = A*B", "cublasSgemm(h, OP_N, OP_N, m, n, k, 1, A, k, B, n, 0, C, n);",
                                "m=5 n=3 k=4", makeProductOperands("row"));
  EXPECT_EQ(diagnosis.formatFindings(),
            "[order] A, B and C are stored row-major, but cuBLAS reads column-major.\n"
            "[leading-dimension] cuBLAS rejects the call: lda is 4, parameter 8; it must be at least 5, the call's m.");
}

TEST(Finding, OrderWithColumnMajorOperands) {
  EXPECT_EQ(diagnoseSgemm("OP_N, OP_N, n, m, k, 1, B, n, A, k, 0, C, n").formatFindings(),
            "[order] A, B and C are stored column-major, but the call assumes row-major.");
}

TEST(Finding, Transpose) {
  const DiagnosedCase diagnosis("y = A^H*x", "cublasCgemv(h, OP_T, m, n, 1, A, m, x, 1, 0, y, 1);", "m=3 n=5",
                                {"A cf32 m,n col random", "x cf32 m random", "y cf32 n"});
  EXPECT_EQ(diagnosis.formatFindings(),
            "[transpose] trans is CUBLAS_OP_T, but y = A^H*x needs CUBLAS_OP_C, which also conjugates A.");
  EXPECT_EQ(diagnosis.findings[0].arguments, (std::vector<ArgumentRef>{{0, Param::trans}}));
  EXPECT_EQ(diagnosis.findings[0].operand, 0);
}

TEST(Finding, Dimension) {
  const DiagnosedCase swapped("y = A*x", "cublasSgemv(h, OP_T, R, C, 1, A, C, x, 1, 0, y, 1);", "R=10 C=5",
                              {"A f32 R,C row ramp", "x f32 C fill=1", "y f32 R"});
  EXPECT_EQ(swapped.formatFindings(),
            "[dimension] lda is 5, parameter 6; it must be at least 10, the call's m. m and n describe A as stored, so "
            "exchange them.");
  const DiagnosedCase shortDimension = diagnoseSgemm("OP_N, OP_N, m, n, k - 1, 1, A, m, B, k, 0, C, m");
  EXPECT_EQ(shortDimension.formatFindings(), "[dimension] k is given as k - 1 = 3, but A has 4 columns.");
  EXPECT_EQ(shortDimension.getFixSummary(), "Pass k in place of k - 1.");
}

TEST(Finding, LeadingDimensionAndOneConsequence) {
  const DiagnosedCase diagnosis("y = A*x", "cublasSgemv(h, OP_N, m, n, 1, A, m, x, 1, 0, y, 1);", "m=3 n=2 pitch=8",
                                {"A f32 m,n col random ld='pitch'", "x f32 n random", "y f32 m"});
  EXPECT_EQ(diagnosis.formatFindings(),
            "[leading-dimension] lda is m = 3, but A's columns lie pitch = 8 elements apart, padding included.\n"
            "[unset] As a result, gemv reads 3 elements of the padding of A, which is uninitialized.");
}

TEST(Finding, Stride) {
  const DiagnosedCase diagnosis("y = x", "cublasScopy(h, n, x, 3 * sizeof(float), y, 1);", "n=4",
                                {"x f32 n random inc=3", "y f32 n"});
  EXPECT_THAT(diagnosis.formatFindings(),
              StartsWith("[stride] incx is 3 * sizeof(float) = 12, but x's elements lie 3 apart. "
                         "cuBLAS counts elements, not bytes."));
}

TEST(Finding, Triangle) {
  const DiagnosedCase diagnosis("C = A*A^T", "cublasSsyrk(h, CUBLAS_FILL_MODE_LOWER, OP_T, n, k, 1, A, k, 0, C, n);",
                                "n=3 k=4",
                                {"A f32 n,k row random", "C f32 n,n row structure='symmetric' stored='lower'"});
  EXPECT_THAT(diagnosis.formatFindings(),
              StartsWith("[triangle] uplo is CUBLAS_FILL_MODE_LOWER, but C's lower triangle is "
                         "stored row-major, which cuBLAS sees as the upper one."));
}

TEST(Finding, Offset) {
  const DiagnosedCase diagnosis("y = x", "cublasScopy(h, n, x + first * sizeof(float), 1, y, 1);", "n=4 first=2",
                                {"x f32 n random offset='first'", "y f32 n"});
  EXPECT_THAT(diagnosis.formatFindings(),
              StartsWith("[offset] copy is given x + first * sizeof(float), but x's data starts "
                         "at x + first. A pointer moves by elements, not bytes."));
}

TEST(Finding, OneBasedIndex) {
  const DiagnosedCase diagnosis("i = argmax(abs(x))", "cublasIsamax(h, n, x, 1, &i);", "n=4",
                                {"x f32 n random", "i i32 - host"});
  EXPECT_THAT(diagnosis.formatFindings(), StartsWith("[offset] cublasIsamax counts from 1"));
  EXPECT_THAT(diagnosis.noFixReason, StartsWith("No call counts from 0"));
}

TEST(Finding, Scalar) {
  EXPECT_THAT(diagnoseSgemm("OP_N, OP_N, m, n, k, 1, A, m, B, k, 1, C, m").formatFindings(),
              StartsWith("[scalar] beta is 1, but C = A*B needs 0.\n[unset] As a result, gemm reads 15 elements"));
}

TEST(Finding, Routine) {
  const DiagnosedCase diagnosis("d = x^H*y", "cublasCdotu(h, n, x, 1, y, 1, &d);", "n=4",
                                {"x cf32 n random", "y cf32 n random", "d cf32 - host"});
  EXPECT_EQ(diagnosis.formatFindings(), "[routine] cublasCdotu computes d = xᵀ·y; d = x^H*y needs cublasCdotc.");
}

TEST(Finding, Type) {
  const DiagnosedCase diagnosis("C = A*B", "cublasSgemm(h, OP_N, OP_N, m, n, k, 1, A, m, B, k, 0, C, m);",
                                "m=3 n=5 k=4", makeProductOperands("col", "f64"));
  EXPECT_THAT(diagnosis.formatFindings(),
              StartsWith("[type] A, B and C hold double, but cublasSgemm takes the bytes as float "
                         "and converts nothing."));
}

TEST(Finding, Repeat) {
  const DiagnosedCase diagnosis("x = 2*x", "for (int i = 0; i < n; ++i) cublasSscal(h, n, 2, x + i, 1);", "n=8",
                                {"x f32 n ramp"});
  EXPECT_EQ(diagnosis.formatFindings(),
            "[repeat] The loop calls scal 8 times, but one call already processes all of x.\n"
            "[overrun] As a result, scal writes as far as 7 elements past the end of x, which holds 8.");
  EXPECT_EQ(diagnosis.computedFormula, "x[i] doubled i + 1 times");
  EXPECT_EQ(diagnosis.getFixedCode(), "cublasSscal(h, n, 2, x, 1);");
}

TEST(Finding, Overrun) {
  const DiagnosedCase diagnosis("y = A*x", "cublasSgemv(h, OP_T, C, R, 1, A, C, x, 1, 0, y, 1);", "R=100 C=1000",
                                {"A f32 R,C row random", "x f32 C fill=1 alloc_bytes=400", "y f32 R"});
  EXPECT_EQ(diagnosis.formatFindings(),
            "[overrun] gemv reads 1,000 elements of x, but x holds 100 (400 bytes, which is A's row count × 4).");
  EXPECT_EQ(diagnosis.findings[0].bytes, (Range{400, 4000}));
  EXPECT_EQ(diagnosis.getFixSummary(), "Allocate C * sizeof(float) bytes for x.");
  EXPECT_EQ(diagnosis.computedFormula, "");
}

TEST(Finding, ShortCopy) {
  const DiagnosedCase diagnosis("y = x", "cublasScopy(h, n, x, 1, y, 1);", "n=2048",
                                {"x f32 n ramp upload_bytes='n'", "y f32 n"});
  EXPECT_EQ(diagnosis.formatFindings(),
            "[short-copy] Only the first 512 of x's 2,048 elements were copied to the GPU: 2048 was passed as "
            "bytes.");
}

TEST(Finding, UninitializedInput) {
  const DiagnosedCase diagnosis("y = x", "cublasScopy(h, n, x, 1, y, 1);", "n=4", {"x f32 n", "y f32 n"});
  EXPECT_EQ(diagnosis.formatFindings(), "[unset] y = x reads x, which is uninitialized.");
  EXPECT_EQ(diagnosis.noFixReason, "There is no fix: the data itself is missing.");
}

TEST(Finding, UnwrittenAndClobber) {
  const DiagnosedCase diagnosis("z = 2*x + y", "cublasSaxpy(h, n, 2, x, 1, y, 1);", "n=4",
                                {"x f32 n random", "y f32 n random", "z f32 n"});
  EXPECT_THAT(diagnosis.formatFindings(), testing::HasSubstr("the code never writes z: its result goes to y."));
  EXPECT_EQ(diagnosis.getFixedCode(), "cublasSgeam(h, OP_N, OP_N, 1, n, 2, x, 1, 1, y, 1, z, 1);");
  const DiagnosedCase extraCall("z = x", "cublasScopy(h, n, x, 1, z, 1); cublasSscal(h, n, 2, x, 1);", "n=4",
                                {"x f32 n random", "z f32 n"});
  EXPECT_EQ(extraCall.formatFindings(), "[clobber] scal on line 1 is not part of the expected formula, and changes x.");
}

TEST(Finding, Alias) {
  const DiagnosedCase diagnosis("A = A*A", "cublasSgemm(h, OP_N, OP_N, n, n, n, 1, A, n, A, n, 0, A, n);", "n=3",
                                {"A f32 n,n col random"});
  EXPECT_THAT(diagnosis.formatFindings(), StartsWith("[alias] A is both an input and the output of gemm"));
  EXPECT_EQ(diagnosis.getFixSummary(), "Call cublasScopy and then cublasSgemm as shown, using A_copy.");
}

TEST(Finding, MemorySpace) {
  const DiagnosedCase diagnosis = diagnoseSgemm("OP_N, OP_N, m, n, k, 1, A, m, B, k, 0, C, m", "col host");
  EXPECT_THAT(diagnosis.formatFindings(),
              StartsWith("[memory-space] A, B and C are in host memory, but gemm needs them in device memory."));
  EXPECT_EQ(diagnosis.getFixSummary(), "Keep A, B and C in device memory.");
}

TEST(Finding, Alignment) {
  const DiagnosedCase diagnosis("C = A*B",
                                "cublasGemmEx(h, OP_T, OP_N, m, n, k, 1, A, CUDA_R_8I, k, B, CUDA_R_8I, k, 0, C, "
                                "CUDA_R_32I, m, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT);",
                                "m=4 n=4 k=3", {"A i8 m,k row random", "B i8 k,n col random", "C i32 m,n col"});
  EXPECT_EQ(diagnosis.formatFindings(),
            "[alignment] lda is 3, parameter 9; for int8 data it must be a multiple of 4. Each row of A must "
            "start on a multiple of 4 bytes.\n"
            "[alignment] Each column of B must start on a multiple of 4 bytes.");
  EXPECT_THAT(diagnosis.getFixedCode(), HasSubstr("A, CUDA_R_8I, 4 * ((k + 3) / 4)"));
}

TEST(Finding, IntOverflowNeedsNoMemory) {
  const DiagnosedCase diagnosis("A = 2*A", "cublasDscal(h, R * C, 2, A, 1);", "R=1000000 C=300000",
                                {"A f64 R,C row random"});
  EXPECT_THAT(diagnosis.formatFindings(), StartsWith("[overflow] R * C, passed as n, comes to 300,000,000,000, which "
                                                     "overflows a 32-bit int: the call gets -647,710,720."));
  EXPECT_EQ(diagnosis.getFixSummary(), "Call cublasDscal_64; set n to (long long)R * C.");
  EXPECT_THAT(diagnosis.fix->proof, HasSubstr("run at small ones"));
}

TEST(Finding, OverflowingStridesAreReportedOnce) {
  const DiagnosedCase diagnosis(
      "C = A*B", "cublasSgemmStridedBatched(h, OP_N, OP_N, n, n, n, 1, A, n, n*n, B, n, n*n, 0, C, n, n*n, b);",
      "n=50000 b=2", {"A f32 b,n,n col random", "B f32 b,n,n col random", "C f32 b,n,n col"});
  EXPECT_THAT(diagnosis.formatFindings(),
              StartsWith("[overflow] n*n, passed as strideA, strideB and strideC, comes to"));
  EXPECT_EQ(diagnosis.getFixSummary(), "Set strideA, strideB and strideC to (long long)n * n.");
}

TEST(Finding, ResultOverflowsItsType) {
  const DiagnosedCase diagnosis("C = A*B", "cublasHgemm(h, OP_N, OP_N, m, n, k, 1, A, m, B, k, 0, C, m);",
                                "m=2 n=3 k=8", {"A f16 m,k col fill=100", "B f16 k,n col fill=100", "C f16 m,n col"});
  EXPECT_THAT(diagnosis.formatFindings(), StartsWith("[overflow] C should reach 80,000, but f16 ends at 65,504."));
  EXPECT_EQ(diagnosis.getFixSummary(), "Store C as float; call cublasSgemmEx as shown.");
}

TEST(Finding, RoundingIsAWarningNotAFault) {
  const DiagnosedCase diagnosis("C = A*B",
                                "cublasSetMathMode(h, CUBLAS_TF32_TENSOR_OP_MATH);\n"
                                "cublasSgemm(h, OP_N, OP_N, m, n, k, 1, A, m, B, k, 0, C, m);",
                                "m=32 n=32 k=64", makeProductOperands("col"));
  EXPECT_EQ(diagnosis.outcome->verdict, Verdict::match);
  EXPECT_THAT(diagnosis.formatFindings(),
              testing::MatchesRegex(R"(\[precision\] .* relative error is [23]\.?[0-9]?e-4, as expected of TF32\.)"));
  EXPECT_THAT(diagnosis.roundingNote, testing::EndsWith("That is rounding, not a mistake."));
}

TEST(Finding, ScalarTypeMismatchIsNotAValueFinding) {
  std::vector<std::string> operands = makeProductOperands("col");
  operands.insert(operands.end(), {"alpha f64 - host fill=1", "beta f64 - host fill=0"});
  const DiagnosedCase diagnosis("C = A*B", "cublasSgemm(h, OP_N, OP_N, m, n, k, &alpha, A, m, B, k, &beta, C, m);",
                                "m=3 n=5 k=4", operands);
  EXPECT_THAT(diagnosis.formatFindings(),
              AllOf(StartsWith("[type] alpha and beta hold double"), Not(HasSubstr("[scalar]"))));
  EXPECT_EQ(diagnosis.getFixSummary(), "Pass the float 1 as alpha and the float 0 as beta.");
}

TEST(Finding, ByteCountsValidForTheNewTypeAreUnchanged) {
  const DiagnosedCase diagnosis("r = norm(x)", "cublasSnrm2(h, n, x, 1, &r);", "n=4",
                                {"x f64 n random alloc_bytes='4*n' upload_bytes='4*n'", "r f32 - host"});
  EXPECT_EQ(diagnosis.getFixSummary(), "Store x as float.");
}

TEST(Finding, ScalarDivisionIsNotASolve) {
  const DiagnosedCase diagnosis("y = A*x/2", "", "n=3", {"A f32 n,n col fill=1e-30", "x f32 n fill=1e-30", "y f32 n"});
  EXPECT_THAT(diagnosis.formatFindings(), HasSubstr("underflow"));
}

TEST(Finding, Portability) {
  const DiagnosedCase diagnosis("y = A*x", "cublasSgemv(h, OP_N, m, n, 1, A, m, x, 0, 0, y, 1);", "m=3 n=5",
                                {"A f32 m,n col random", "x f32 n fill=1 inc=0", "y f32 m"});
  EXPECT_EQ(diagnosis.outcome->verdict, Verdict::match);
  EXPECT_THAT(diagnosis.formatFindings(),
              StartsWith("[portability] incx is 0, parameter 8; it must not be 0. cuBLAS accepts"));
}

/// The findings when a GPU rejects a call that the CPU model accepts.
std::string formatFindingsIfRejected(DiagnosedCase diagnosis) {
  CheckResult rejectedResult = *diagnosis.outcome;
  rejectedResult.status = Status::notSupported;
  rejectedResult.verdict = Verdict::rejected;
  const auto device = makeCpuDevice();
  Checker checker(*device);
  static_cast<Diagnosis&>(diagnosis) = diagnose(rejectedResult, checker);
  return diagnosis.formatFindings();
}

TEST(Finding, UnexpectedRejectionIsAttributedToTheLibraryOnlyForValidCalls) {
  const auto mentionsLibraryRejection = HasSubstr("a call that others accept");
  EXPECT_THAT(formatFindingsIfRejected(diagnoseSgemm("OP_N, OP_N, m, n, k, 1, A, m, B, k, 0, C, m")),
              mentionsLibraryRejection);
  EXPECT_THAT(formatFindingsIfRejected({"y = A*x",
                                        "cublasSgemv(h, OP_N, m, n, 1, A, m, x, 0, 0, y, 1);",
                                        "m=3 n=5",
                                        {"A f32 m,n col random", "x f32 n fill=1 inc=0", "y f32 m"}}),
              AllOf(HasSubstr("incx is 0, parameter 8"), Not(HasSubstr("accept"))));
  EXPECT_THAT(formatFindingsIfRejected({"C = A*B",
                                        "cublasSgemm(h, OP_N, OP_N, m, n, k, 1, A + 1, m, B, k, 0, C, m);",
                                        "m=3 n=5 k=4",
                                        {"A i8 m,k col random offset=1", "B f32 k,n col random", "C f32 m,n col"}}),
              AllOf(HasSubstr("not a multiple of 4"), Not(mentionsLibraryRejection)));
}

}  // namespace
}  // namespace blascope

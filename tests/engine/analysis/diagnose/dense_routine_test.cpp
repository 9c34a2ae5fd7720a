#include <gmock/gmock.h>

#include "engine/analysis/diagnose/candidate_evaluator.h"
#include "tests/engine/analysis/diagnose/diagnosed_case.h"

namespace blascope {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

DiagnosedCase diagnoseQr(const std::string& code, const std::string& rowCount = "4", const std::string& keys = "") {
  return {"A = qr(A); tau = qr_tau(A); info = 0",
          code,
          "m=" + rowCount + " n=3",
          {"A cf32 2,m,n col random", "tau cf32 2,(m<n?m:n),1 col", "info i32 - host",
           "As pointers=['A','A+m*n']" + keys, "taus pointers=['tau','tau+(m<n?m:n)']"}};
}

DiagnosedCase diagnoseRotmg(const std::string& code, const std::string& scalarKeys, const std::string& paramKeys) {
  std::vector<std::string> operands{"p f32 5 random " + paramKeys};
  for (const std::string_view name : {"d1", "d2", "x1", "y1"})
    operands.push_back(fmt::format("{} f32 - fill=2 {}", name, scalarKeys));
  return {fmt::format("d1 = rotmg_d1({0}); d2 = rotmg_d2({0}); x1 = rotmg_x1({0}); p = rotmg_param({0}, p)",
                      "d1, d2, x1, y1"),
          code, "", operands};
}

constexpr const char* hostRotmg = "cublasSrotmg(h, &d1, &d2, &x1, &y1, p);";
constexpr const char* deviceRotmg =
    "cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE);\ncublasSrotmg(h, d1, d2, x1, y1, p);";

TEST(MisplacedArgumentTest, ExchangeIsRankedBeforeTheCrashThatItCauses) {
  const DiagnosedCase result = diagnoseQr("cublasCgeqrfBatched(h, m, n, As, m, &info, taus, 2);");
  EXPECT_THAT(result.formatFindings(), StartsWith("[order] &info and taus are passed in the wrong order.\n"
                                                  "[memory-space] As a result, taus is in device memory"));
}

TEST(MisplacedArgumentTest, OperandOfAnotherParameterIsNoMemorySpaceFault) {
  const DiagnosedCase result = diagnoseQr("cublasCgeqrfBatched(h, m, n, As, m, &info, &info, 2);");
  EXPECT_THAT(result.formatFindings(),
              StartsWith("[unwritten] cublasCgeqrfBatched writes its result to &info, but it belongs in taus."));
}

TEST(MisplacedArgumentTest, ExchangeOfMixedPrecisionArraysIsNoTypeFault) {
  const DiagnosedCase result(
      "C = A*B + C",
      "cublasSgemmEx(h, OP_N, OP_N, n, n, n, 1, A, CUDA_R_16F, n, C, CUDA_R_16F, n, 1, B, CUDA_R_32F, n);", "n=4",
      {"A f16 n,n col random", "B f16 n,n col random", "C f32 n,n col random"});
  EXPECT_THAT(result.formatFindings(), StartsWith("[order] C and B are passed in the wrong order."));
}

TEST(MisplacedArgumentTest, ExchangeOfRealAndComplexScalarsIsNoTypeFault) {
  const DiagnosedCase result("x = c*x + s*y; y = c*y - conj(s)*x", "cublasCrot(h, n, x, 1, y, 1, &s, &c);", "n=4",
                             {"c f32 - host fill=2", "s cf32 - host fill=3", "x cf32 n random", "y cf32 n random"});
  EXPECT_EQ(result.findings.at(0).kind, FindingKind::scalar);
  EXPECT_EQ(result.getFixSummary(), "Exchange &s with &c.");
}

TEST(MisplacedArgumentTest, TypeFindingNamesTheTypeArgumentOfItsOperand) {
  const DiagnosedCase result(
      "C = A*B", "cublasSgemmEx(h, OP_N, OP_N, n, n, n, 1, A, CUDA_R_16F, n, B, CUDA_R_16F, n, 0, C, CUDA_R_32F, n);",
      "n=4", {"A f32 n,n col random", "B f16 n,n col random", "C f16 n,n col"});
  EXPECT_THAT(result.formatFindings(), HasSubstr("C holds __half, but Ctype is CUDA_R_32F"));
}

TEST(RotationEncodingTest, ShortUploadIsAMismatch) {
  const DiagnosedCase result = diagnoseRotmg(deviceRotmg, "", "upload_bytes=5");
  EXPECT_EQ(result.outcome->verdict, Verdict::mismatch);
  EXPECT_EQ(result.findings.at(0).kind, FindingKind::shortCopy);
}

TEST(RotationEncodingTest, FixMovesTheOperandThatDiffersFromThePointerMode) {
  EXPECT_EQ(diagnoseRotmg(hostRotmg, "host", "").getFixSummary(), "Keep p in host memory.");
  EXPECT_EQ(diagnoseRotmg(deviceRotmg, "", "host").getFixSummary(), "Keep p in device memory.");
}

TEST(RotationEncodingTest, FixMakesItContiguous) {
  const DiagnosedCase result = diagnoseRotmg(hostRotmg, "host", "host inc=2");
  EXPECT_EQ(result.findings.at(0).kind, FindingKind::stride);
  EXPECT_EQ(result.getFixSummary(), "Copy p into contiguous storage.");
}

TEST(RotationEncodingTest, StaysInHostMemoryWhenItIsPassedAsAVector) {
  const DiagnosedCase result("x = rotm_h11(p)*x + rotm_h12(p)*y; y = rotm_h21(p)*x + rotm_h22(p)*y",
                             "cublasSrotm(h, n, x, 1, p, 1, y);", "n=7",
                             {"x f32 n random", "y f32 n random", "p f32 5 host fill='i-1'"});
  EXPECT_EQ(result.findings.at(0).kind, FindingKind::order);
  EXPECT_EQ(result.getFixSummary(), "Exchange p with y.");
}

TEST(StorageRepairTest, MovesAHostArrayThatTheCallOmits) {
  const DiagnosedCase result =
      diagnoseQr("cublasCgeqrfBatched(h, m, n, taus, m, taus, &info, 2);", "4", ",memory='host'");
  EXPECT_EQ(result.getFixSummary(), "Keep As in device memory; pass As in place of taus.");
}

TEST(StorageRepairTest, GivesAllOperandsOnePrecisionWhenTheRoutineIsWrongToo) {
  const DiagnosedCase result("r = sum(abs(real(x)) + abs(imag(x)))", "cublasIzamax(h, n, x, 1, &r);", "n=5",
                             {"x cf64 n random", "r f32 - host"});
  EXPECT_THAT(result.getFixSummary(), StartsWith("Store x as cuComplex; call cublasScasum"));
}

TEST(StorageRepairTest, CombinesAChangeOfTypeWithTheOrderOfOneOperand) {
  const DiagnosedCase result("C = A*A^H", "cublasCherk(h, CUBLAS_FILL_MODE_LOWER, OP_N, n, k, 1, A, n, 0, C, n);",
                             "n=3 k=5",
                             {"A cf64 n,k col random", "C cf32 n,n row structure='hermitian' stored='lower'"});
  EXPECT_THAT(result.getFixSummary(), StartsWith("Store A as cuComplex"));
}

TEST(StorageRepairTest, HeuristicEditsLeaveWorkForTheOtherCandidates) {
  const TaskContext task;
  CandidateEvaluator evaluator(task);
  const DiagnosedCase wrong("y = 2*x", "for (int i = 0; i < 500; ++i) cublasScopy(h, n, x + 1, 1, y, 1);", "n=4",
                            {"x f32 n random", "y f32 n"});
  while (evaluator.hasHeuristicBudget()) evaluator.evaluate(*wrong.outcome->resolved);
  EXPECT_EQ(evaluator.evaluate(*wrong.outcome->resolved), CandidateEvaluator::Result::incorrect);
}

TEST(StorageRepairTest, PrefersTheOrderThatKeepsTheCall) {
  const DiagnosedCase result("AP = A", "cublasStrttp(h, CUBLAS_FILL_MODE_UPPER, n, A, n, AP + 4);", "n=4",
                             {"A f32 n,n row random structure='lower' stored='lower'",
                              "AP f32 n,n col structure='lower' stored='lower' packed=true offset=4"});
  EXPECT_EQ(result.getFixSummary(), "Store AP row-major.");
}

TEST(StorageRepairTest, RetypesAnOperandThatIsUnreadOnlyAtTheseSizes) {
  const DiagnosedCase result(
      "C = A*B",
      "cublasDtrmm(h, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, OP_N, CUBLAS_DIAG_UNIT, m, n, 1, A, m, B, m, C, m);",
      "m=1 n=4",
      {"A f32 m,m col random structure='unit-lower' stored='lower'", "B f32 m,n col random", "C f64 m,n col"});
  EXPECT_EQ(result.getFixSummary(), "Store A and B as double.");
}

TEST(NearestCallTest, RepeatedFactorizationIsNoSequence) {
  const DiagnosedCase result =
      diagnoseQr("for (int i = 0; i < 3; ++i) cublasCgeqrfBatched(h, m, n, As, m, taus, &info, 2);", "1");
  EXPECT_EQ(result.findings.at(0).kind, FindingKind::repeat);
}

TEST(NearestCallTest, ExchangedSizesOfAOneColumnMatrixAreOneFault) {
  const DiagnosedCase result("y = A*x", "cublasSgemv(h, OP_T, 5, 1, 1, A, 1, x, -1, 0, y, 1);", "",
                             {"A f32 5,1 row random", "x f32 1 random inc=-1", "y f32 5"});
  EXPECT_EQ(result.getFixSummary(), "Exchange m with n.");
}

TEST(NearestCallTest, RoutineOfAnotherOutputTypeIsRankedBeforeItsMisalignedAccess) {
  const DiagnosedCase result("y = A*x", "cublasHSSgemvBatched(h, OP_N, n, n, 1, As, n, xs, 1, 0, ys, 1, 2);", "n=3",
                             {"A f16 n,n col random", "x f16 2,n,1 col random", "y f16 2,n,1 col",
                              "As pointers=['A','A']", "xs pointers=['x','x+n']", "ys pointers=['y','y+n']"});
  EXPECT_EQ(result.findings.at(0).kind, FindingKind::routine);
  EXPECT_EQ(result.getFixSummary(), "Call cublasHSHgemvBatched.");
}

TEST(NearestCallTest, RotationGetsItsVectorsInTheOrderOfTheFormula) {
  const auto getFixSummary = [](const std::string& code) {
    return DiagnosedCase("x = x + 2*y; y = y - 2*x", code, "n=4", {"x f32 n random", "y f32 n random"}).getFixSummary();
  };
  EXPECT_EQ(getFixSummary("cublasSrot(h, n, y, 1, x, 1, 1, 2);"), "Exchange y with x.");
  EXPECT_EQ(getFixSummary("cublasSrot(h, n, x, 1, y, 1, 1, -2);"), "Set s to 2.");
}

TEST(NearestCallTest, HermitianUpdateOfOneElementKeepsItsRoutine) {
  const DiagnosedCase result("C = A*A^H", "cublasCherk(h, CUBLAS_FILL_MODE_LOWER, OP_N, 1, 7, 1, A + 1, 1, 0, C, 1);",
                             "", {"A cf32 1,7 col random", "C cf32 1,1 col structure='hermitian' stored='lower'"});
  EXPECT_EQ(result.getFixSummary(), "Pass A in place of A + 1.");
}

TEST(NearestCallTest, OrderOfAFullSymmetricMatrixIsNoFault) {
  const DiagnosedCase result(
      "C = A*B", "cublasSsymm(h, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, m, n, 1, A, m, B, m, 0, C, m);", "m=5 n=2",
      {"A f32 m,m row random structure='symmetric'", "B f32 m,n row random", "C f32 m,n row"});
  EXPECT_THAT(result.formatFindings(), StartsWith("[order] B and C are stored row-major"));
}

TEST(NearestCallTest, ShortPointerArrayIsNotFixedByAnEmptyCall) {
  const DiagnosedCase result("B = A \\ B",
                             "cublasStrsmBatched(h, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, OP_N, CUBLAS_DIAG_UNIT, "
                             "m, m, 1, As, m, Bs, m, 2);",
                             "m=1",
                             {"A f32 m,m col random structure='unit-upper'", "B f32 2,m,m col random",
                              "As pointers=['A','A']", "Bs pointers=['B']"});
  EXPECT_EQ(result.getFixSummary(), "Point Bs at each matrix of B.");
}

TEST(NearestCallTest, RealScalarOperandSelectsTheRoutineThatTakesIt) {
  const DiagnosedCase result("x = 2*x", "cublasCscal(h, n, &alpha, x, 1);", "n=4",
                             {"alpha f32 - host fill=2", "x cf32 n random"});
  EXPECT_EQ(result.getFixSummary(), "Call cublasCsscal.");
}

}  // namespace
}  // namespace blascope

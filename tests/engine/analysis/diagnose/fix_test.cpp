#include <gmock/gmock.h>

#include "engine/analysis/diagnose/storage_edits.h"
#include "engine/core/base/transform.h"
#include "engine/output/report/report.h"
#include "tests/engine/analysis/diagnose/diagnosed_case.h"

namespace blascope {
namespace {

using testing::HasSubstr;

TEST(Fix, CorrectsCoincidentallyEqualArguments) {
  const DiagnosedCase diagnosis("C = A*B", "cublasSgemm(h, OP_N, OP_N, m, n, k, 1, A, m, B, k, 0, C, m);",
                                "m=4 n=4 k=4", makeProductOperands("row"));
  EXPECT_EQ(diagnosis.computedFormula, "C = B·A");
  EXPECT_EQ(diagnosis.getFixedCode(), "cublasSgemm(h, OP_N, OP_N, n, m, k, 1, B, n, A, k, 0, C, n);");
  EXPECT_EQ(diagnosis.getFixSummary(), "Exchange A with B, and m with n; set lda and ldc to n.");
}

TEST(Fix, KeepsBothShortCopiesOfARetypedOperand) {
  const DiagnosedCase diagnosis("x = 2*x", "cublasSscal(h, n, 2, x, 1);", "n=8",
                                {"x f64 n ramp upload_bytes='n' download_bytes='n'"});
  const StorageEdit retypeEdit{0, [](Operand& operand) { operand.type = ElementType::f32; }, {"retype"}};
  const auto edits = mergeEdits(*diagnosis.outcome->resolved, listRequiredEdits(*diagnosis.outcome), {retypeEdit});
  EXPECT_THAT(transformToVector(edits, [](const StorageEdit& edit) { return formatPhrase(edit.description); }),
              testing::ElementsAre("copy n * sizeof(float) bytes of x to the GPU",
                                   "copy n * sizeof(float) bytes of x back", "retype"));
}

TEST(Fix, ReportsTheComputedFormula) {
  const std::string code = "cublasSgemm(h, OP_T, OP_T, m, n, k, 1, A, k, B, n, 0, C, m);";
  EXPECT_EQ(DiagnosedCase("C = A*B", code, "m=3 n=3 k=2", makeProductOperands("row")).computedFormula, "C = (A·B)ᵀ");
  EXPECT_EQ(DiagnosedCase("C = A*B", code, "m=3 n=5 k=2", makeProductOperands("row")).computedFormula,
            "C = A*B, but with C written column-major");
}

TEST(Fix, ChangesAVariableWhereItIsDeclared) {
  const std::string call = "CHECK(cublasSgemm(h, OP_N, OP_N, m, n, k, &alpha, A, m, B, k, &beta, C, m));";
  const DiagnosedCase diagnosis("C = A*B", "const float alpha = 1.0f, beta = 1.0f;\n" + call, "m=3 n=5 k=4",
                                makeProductOperands("col"));
  EXPECT_EQ(diagnosis.getFixedCode(), "const float alpha = 1.0f, beta = 0;\n" + call);
  EXPECT_THAT(formatTextReport(*diagnosis.outcome, diagnosis),
              HasSubstr("Fix: Set beta to 0.\n  - const float alpha = 1.0f, beta = 1.0f;\n"
                        "  + const float alpha = 1.0f, beta = 0;\n  Run on the CPU model: it matches."));
}

TEST(Fix, PreservesAVariableSharedByArguments) {
  const DiagnosedCase diagnosis("C = A*B",
                                "float one = 1;\ncublasSgemm(h, OP_N, OP_N, m, n, k, &one, A, m, B, k, &one, C, m);",
                                "m=3 n=5 k=4", makeProductOperands("col"));
  EXPECT_EQ(diagnosis.getFixedCode(),
            "float one = 1;\ncublasSgemm(h, OP_N, OP_N, m, n, k, &one, A, m, B, k, 0, C, m);");
}

TEST(Fix, TypeChangeRemovesCastsAndRedeclaresScalars) {
  const DiagnosedCase diagnosis(
      "C = A*B",
      "float alpha = 1, beta = 0;\n"
      "cublasSgemm(h, OP_N, OP_N, m, n, k, &alpha, (float*)A, m, (float*)B, k, &beta, (float*)C, m);",
      "m=3 n=5 k=4", makeProductOperands("col", "f64"));
  EXPECT_EQ(diagnosis.getFixedCode(),
            "double alpha = 1, beta = 0;\ncublasDgemm(h, OP_N, OP_N, m, n, k, &alpha, A, m, B, k, &beta, C, m);");
  EXPECT_EQ(diagnosis.getFixSummary(), "Call cublasDgemm; declare alpha and beta as double.");
}

TEST(Fix, RepairsSeveralCallsAndNoStorage) {
  const DiagnosedCase diagnosis(
      "D = A*B*E",
      "cublasSgemm(h, OP_N, OP_N, m, n, k, 1, A, m, B, k, 0, T, m);\n"
      "cublasSgemm(h, OP_N, OP_N, m, p, n, 1, T, m, E, n, 0, D, m);",
      "m=3 n=5 k=4 p=2",
      {"A f32 m,k row random", "B f32 k,n row random", "E f32 n,p row random", "T f32 m,n row", "D f32 m,p row"});
  EXPECT_EQ(diagnosis.getFixedCode(),
            "cublasSgemm(h, OP_N, OP_N, n, m, k, 1, B, n, A, k, 0, T, n);\n"
            "cublasSgemm(h, OP_N, OP_N, p, m, n, 1, E, p, T, n, 0, D, p);");
  EXPECT_THAT(diagnosis.fix->storageChanges, testing::IsEmpty());
}

TEST(Fix, KeepsALoopOverPartsOfAMatrix) {
  const DiagnosedCase diagnosis("y = A*x", "for (int i = 0; i < m; i++) cublasSdot(h, n, A + i, 1, x, 1, y + i);",
                                "m=3 n=5", {"A f32 m,n row random", "x f32 n random", "y f32 m host"});
  EXPECT_EQ(diagnosis.getFixSummary(), "Pass A + i * n in place of A + i.");
}

TEST(Fix, ReportsAnIncorrectPointerArray) {
  const DiagnosedCase diagnosis("C = A*B", "cublasSgemmBatched(h, OP_N, OP_N, n, n, n, 1, As, n, Bs, n, 0, Cs, n, 2);",
                                "n=3",
                                {"A f32 2,n,n col random", "B f32 2,n,n col random", "C f32 2,n,n col",
                                 "As pointers=['A','A+n']", "Bs pointers=['B','B+n*n']", "Cs pointers=['C','C+n*n']"});
  EXPECT_EQ(diagnosis.formatFindings(), "[offset] As[1] is A+n, but matrix 1 of A starts at A + n * n.");
  EXPECT_EQ(diagnosis.getFixSummary(), "Call cublasSgemmStridedBatched as shown.");
}

TEST(Fix, CorrectsAnAllocationTooSmallAtOtherSizes) {
  const DiagnosedCase diagnosis("y = A*x", "cublasSgemv(h, OP_T, C, R, 2, A, C, x, 1, 0, y, 1);", "R=10 C=5",
                                {"A f32 R,C row random", "x f32 C fill=1 alloc_bytes='R*4'", "y f32 R"});
  EXPECT_EQ(diagnosis.formatFindings(),
            "[scalar] alpha is 2, but y = A*x needs 1.\n"
            "[weak-test] At other sizes this fails too: x is allocated with R*4 bytes and needs C * "
            "sizeof(float).");
  EXPECT_EQ(diagnosis.getFixSummary(), "Allocate C * sizeof(float) bytes for x; set alpha to 1.");
}

TEST(WeakTest, AllocationValidOnlyForATallMatrix) {
  const DiagnosedCase diagnosis("y = A*x", "cublasSgemv(h, OP_T, C, R, 1, A, C, x, 1, 0, y, 1);", "R=10 C=5",
                                {"A f32 R,C row ramp", "x f32 C fill=1 alloc_bytes='R*4'", "y f32 R"});
  EXPECT_EQ(diagnosis.outcome->verdict, Verdict::match);
  EXPECT_EQ(diagnosis.formatFindings(),
            "[weak-test] Matches at R = 10, C = 5, but mismatches at R = 2, C = 3: x is allocated with R*4 bytes and "
            "needs C * sizeof(float).");
  EXPECT_EQ(diagnosis.failingCase.value_or(Case()).sizes, (Sizes{{"R", "2"}, {"C", "3"}}));
}

TEST(WeakTest, SquareOnlyCodeIsFixedAtTheOriginalSizes) {
  const DiagnosedCase diagnosis("C = A*B", "cublasSgemm(h, OP_N, OP_N, m, n, k, 1, A, k, B, k, 0, C, n);",
                                "m=4 n=4 k=4", makeProductOperands("col"));
  EXPECT_EQ(diagnosis.formatFindings(),
            "[weak-test] Matches at m = n = k = 4, but mismatches at m = 2, n = 2, k = 3: lda is given k and needs m; "
            "ldc is given n and needs m.");
  ASSERT_EQ(diagnosis.getFixSummary(), "Set lda and ldc to m.");
  EXPECT_EQ(diagnosis.fix->repaired.sizes, diagnosis.outcome->resolved->source.sizes);
}

TEST(WeakTest, InputDataMasksTheError) {
  const DiagnosedCase diagnosis("s = sum(x)", "cublasSasum(h, n, x, 1, &s);", "n=10", {"x f32 n ramp", "s f32 - host"});
  EXPECT_EQ(diagnosis.formatFindings(),
            "[weak-test] Matches for these values, but mismatches for random ones: the code computes s = sum(abs(x)), "
            "not s = sum(x).");
}

DiagnosedCase diagnoseObservedProduct(const std::string& sizes, const std::string& fill, const std::string& observed) {
  return {"C = A*B", "", sizes, {"A f32 m,k row " + fill, "B f32 k,n row ramp", "C f32 m,n row observed=" + observed}};
}

TEST(Observed, OneHypothesisMatches) {
  const DiagnosedCase diagnosis = diagnoseObservedProduct("m=2 n=4 k=3", "ramp", "[[22,28,49,64],[76,100,103,136]]");
  EXPECT_EQ(diagnosis.formatFindings(),
            "[order] You get these values with A and B read column-major, and C written column-major.");
  EXPECT_EQ(diagnosis.observedNote, "One interpretation of the buffers gives the observed C.");
}

TEST(Observed, PrintedRoundingIsAllowedFor) {
  EXPECT_EQ(diagnoseObservedProduct("m=1 n=2 k=2", "fill=0.3333", "[[1.33,2.00]]").outcome->verdict, Verdict::match);
  EXPECT_EQ(diagnoseObservedProduct("m=1 n=2 k=2", "fill=0.3333", "[[1.35,2.00]]").outcome->verdict, Verdict::mismatch);
}

TEST(Observed, SeveralHypothesesMatch) {
  const DiagnosedCase diagnosis("z = x .* y", "", "n=8",
                                {"x f32 n ramp", "y f32 n fill=2", "z f32 n observed=[2,4,0,0,0,0,0,0]"});
  EXPECT_EQ(diagnosis.findings.at(0).kind, FindingKind::shortCopy);
  EXPECT_EQ(diagnosis.hypotheses.size(), 3);
  EXPECT_THAT(diagnosis.observedNote, HasSubstr("cannot tell them apart"));
}

TEST(Observed, NoHypothesisMatches) {
  const DiagnosedCase diagnosis = diagnoseObservedProduct("m=2 n=2 k=2", "ramp", "[[1,5],[9,2]]");
  EXPECT_THAT(diagnosis.formatFindings(), HasSubstr("No interpretation of the buffers gives the observed C"));
  EXPECT_THAT(diagnosis.hypotheses, testing::IsEmpty());
}

TEST(Observed, UninitializedMemoryMayHoldZeros) {
  const DiagnosedCase overrun("y = A*x", "cublasSgemv(h, OP_T, C, R, 1, A, C, x, 1, 0, y, 1);", "R=2 C=4",
                              {"A f32 R,C row ramp", "x f32 C fill=1 alloc_bytes=8", "y f32 R observed=[3,11]"});
  EXPECT_THAT(overrun.observedNote, HasSubstr("gives the observed y if uninitialized memory holds zeros"));
  const DiagnosedCase padded("y = x", "", "n=4", {"x f32 n ramp inc=2", "y f32 n observed=[1,0,2,0]"});
  EXPECT_EQ(padded.formatFindings(), "[stride] You get these values with x read as if it had no padding.");
}

}  // namespace
}  // namespace blascope

#include <gmock/gmock.h>

#include "engine/core/base/transform.h"
#include "engine/model/case/assumptions.h"
#include "tests/support/cpu_assessor.h"
#include "tests/support/error_message.h"

namespace blascope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// A column-major call on row-major operands.
Case makeProductCase(std::string_view assumed, int m, int n, int k) {
  return parseCase(fmt::format(R"(
    mean = "C = A*B"
    assumed = [{}]
    code = "cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, 1, A, m, B, k, 0, C, m);"
    sizes = {{ m = {}, n = {}, k = {} }}
    [operands]
    A = {{ type = "f32", shape = ["m", "k"], order = "row", fill = "i + 2 * j" }}
    B = {{ type = "f32", shape = ["k", "n"], order = "row", fill = "random" }}
    C = {{ type = "f32", shape = ["m", "n"], order = "row" }})",
                               assumed, m, n, k));
}

TEST(Assessment, AFaultMustHoldUnderEveryPlausibleChoice) {
  CpuAssessor assessor;
  const auto getVerdict = [&](std::string_view assumed, int m) {
    return assessor.checkCase(makeProductCase(assumed, m, 3, 3))->verdict;
  };
  EXPECT_EQ(getVerdict("", 3), Verdict::mismatch);
  EXPECT_EQ(getVerdict(R"("mean")", 3), Verdict::consistent) << "it computes B*A";
  EXPECT_EQ(getVerdict(R"("mean")", 2), Verdict::mismatch) << "it reads across the rows of A";
  EXPECT_EQ(getVerdict(R"("A.order", "B.order", "C.order")", 2), Verdict::consistent);
  EXPECT_EQ(getVerdict(R"("A.order")", 3), Verdict::mismatch);
  EXPECT_EQ(getVerdict(R"("host_code")", 3), Verdict::mismatch);
}

TEST(Assessment, ReportsWhatTheCodeComputesUnderEachOrder) {
  CpuAssessor assessor;
  const CheckResultPtr outcome =
      assessor.checkCase(makeProductCase(R"("mean", "A.order", "B.order", "C.order")", 3, 3, 3));
  EXPECT_THAT(outcome->summary, HasSubstr("row-major: C = B·A; column-major: C = A·B"));
  const Diagnosis diagnosis = assessor.diagnoseResult(*outcome);
  EXPECT_TRUE(diagnosis.findings.empty());
  EXPECT_FALSE(diagnosis.fix);
  EXPECT_THAT(diagnosis.conditionalFault, HasSubstr("If C = A*B is expected"));

  const auto getConfirmedVerdict = [&](const Interpretation& interpretation) {
    return assessor.checkCase(confirmInterpretation(*outcome->resolved, interpretation))->verdict;
  };
  EXPECT_THAT(transformToVector(outcome->assumptions->interpretations, getConfirmedVerdict),
              ElementsAre(Verdict::match, Verdict::match, Verdict::mismatch));
}

TEST(Assessment, ConfirmingAnotherOrderKeepsTheBytes) {
  CpuAssessor assessor;
  const CheckResultPtr outcome = assessor.checkCase(makeProductCase(R"("A.order", "B.order", "C.order")", 2, 4, 3));
  const auto& interpretations = outcome->assumptions->interpretations;
  const auto columnMajor = std::ranges::find(interpretations, "column-major", &Interpretation::label);
  ASSERT_NE(columnMajor, interpretations.end());
  const CheckResultPtr confirmed = assessor.checkCase(confirmInterpretation(*outcome->resolved, *columnMajor));
  EXPECT_EQ(confirmed->verdict, Verdict::match);
  EXPECT_TRUE(std::ranges::equal(confirmed->initialBuffers[0]->getBytes(), outcome->initialBuffers[0]->getBytes()));
}

TEST(Assessment, EditingAValueRemovesItsAssumption) {
  const Case original = makeProductCase(R"("mean", "A.order", "B.order")", 3, 3, 3);
  Case edited = original;
  edited.findOperand("A")->order = Order::col;
  removeStatedAssumptions(original, edited);
  EXPECT_THAT(edited.assumed, ElementsAre("mean", "B.order"));
  EXPECT_THAT(getErrorMessage([] { makeProductCase(R"("A.ordr")", 3, 3, 3); }), HasSubstr("the nearest is 'A.order'"));
}

TEST(Assessment, AnOversizedCopyOfAnUnreadOperandIsRejected) {
  Case source = makeProductCase("", 1, 1, 1);
  source.findOperand("C")->fill = "0";
  source.findOperand("C")->uploadBytes = "8";
  CpuAssessor assessor;
  const CheckResultPtr outcome = assessor.checkCase(source);
  EXPECT_EQ(outcome->verdict, Verdict::rejected);
  EXPECT_EQ(assessor.diagnoseResult(*outcome).findings.at(0).kind, FindingKind::copy);
}

}  // namespace
}  // namespace blascope

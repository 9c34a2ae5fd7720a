#include <gmock/gmock.h>

#include <algorithm>

#include "engine/analysis/check/checker.h"
#include "engine/analysis/synthesis/call_form.h"
#include "engine/analysis/synthesis/data_edits.h"
#include "engine/analysis/synthesis/layout_edits.h"
#include "engine/analysis/synthesis/mistakes.h"
#include "engine/analysis/synthesis/operation.h"
#include "engine/analysis/synthesis/operation_edits.h"
#include "engine/analysis/synthesis/resolve.h"
#include "engine/device/cpu/cpu_device.h"
#include "tests/support/error_message.h"

namespace blascope {
namespace {

class CaseEdits : public testing::Test {
 protected:
  CheckResultPtr checkCase(const Case& editedCase) const { return Checker(*device_).check(editedCase); }
  Verdict getVerdict() const { return checkCase(source)->verdict; }

  /// One line for each row, with # for a nonzero element.
  static std::string formatPicture(const Matrix& matrix) {
    std::string text;
    forEachElement(matrix.getShape(), [&](const ElementIndex& element) {
      text += matrix.at(element) == 0.0 ? '.' : '#';
      if (element.col + 1 == matrix.getShape().cols) text += '\n';
    });
    return text;
  }

  void changeType(ElementType type) {
    Operation operation = *source.operation;
    operation.type = type;
    setOperation(source, operation);
  }

  Case source = makeDefaultCase();

 private:
  std::unique_ptr<Device> device_ = makeCpuDevice();
};

TEST_F(CaseEdits, StorageOrderKeepsPaddingAndOnlyALockedCallBreaks) {
  source.findOperand("A")->ld = "5";
  setStorageOrder(source, Order::col);
  EXPECT_EQ(findCommonOrder(source), Order::col);
  EXPECT_EQ(resolveCase(source)->operands[0].view.colStride, 4);
  EXPECT_EQ(getVerdict(), Verdict::match);

  lockCall(source);
  setStorageOrder(source, Order::row);
  EXPECT_EQ(resolveCase(source)->operands[0].view.rowStride, 5);
  EXPECT_TRUE(isFault(getVerdict()));
  source.findOperand("A")->order = Order::col;
  EXPECT_EQ(findCommonOrder(source), std::nullopt);
}

TEST_F(CaseEdits, EveryFamilyMatchesInBothOrdersLockedAndUnlocked) {
  for (const Family& family : getFamilies()) {
    SCOPED_TRACE(family.name);
    source = applyOperation({}, findOperationByName(family.name));
    for (const Order order : {Order::col, Order::row}) {
      if (order == Order::row &&
          (family.hasParam(Param::info) || family.name == "hbmv" || family.name.starts_with("hp")))
        continue;
      source = resetCode(source);
      setStorageOrder(source, order);
      lockCall(source);
      EXPECT_EQ(getVerdict(), Verdict::match);
    }
  }
}

TEST_F(CaseEdits, RestoringAnArgumentRestoresTheCase) {
  for (const bool isLocked : {false, true}) {
    if (isLocked) lockCall(source);
    const Case original = source;
    const ResolvedCasePtr resolved = resolveCase(source);
    setArgumentValue(source, *resolved, 0, Param::lda, 100);
    setArgumentValue(source, *resolved, 0, Param::transb, cublas::opT);
    EXPECT_THAT(resolveCase(source)->program.code, testing::HasSubstr("CUBLAS_OP_T, n, m, k, 1, B, 100, A, k"));
    setArgumentValue(source, *resolved, 0, Param::lda, 4);
    setArgumentValue(source, *resolved, 0, Param::transb, cublas::opN);
    EXPECT_TRUE(source == original);
  }
}

TEST_F(CaseEdits, FactorizationIsFoundWithoutItsBatchedSuffix) {
  EXPECT_EQ(findOperationByName("getrf"), findOperationByName("getrfBatched"));
}

TEST_F(CaseEdits, FactorizationOfTooLargeABatchNamesTheLimit) {
  source = applyOperation({}, findOperationByName("getrf"));
  source.setSize("batch", "100003");
  EXPECT_THAT(resolveCaseOrReference(source)->referenceOnlyReason, testing::HasSubstr("at most 65,536, not 100,003"));
}

TEST_F(CaseEdits, EveryClassicMistakeBreaksEveryFamily) {
  for (const Family& family : getFamilies()) {
    source = applyOperation({}, findOperationByName(family.name));
    if (family.name.starts_with("swap")) regenerateData(source);  // Its two ramps are equal.
    for (const bool isLocked : {false, true}) {
      if (isLocked) lockCall(source);
      const std::vector<ClassicMistake> mistakes = listClassicMistakes(resolveCase(source));
      EXPECT_GE(mistakes.size(), family.hasParam(Param::n) ? 2 : 0) << family.name;
      for (const ClassicMistake& mistake : mistakes) {
        Case brokenCase = source;
        mistake.apply(brokenCase);
        EXPECT_TRUE(isFault(checkCase(brokenCase)->verdict)) << family.name << ": " << mistake.title;
      }
    }
  }
}

TEST_F(CaseEdits, EveryMistakeInALayerIsAFault) {
  for (const ElementType type : {ElementType::f16, ElementType::f8e4m3}) {
    source = applyOperation({}, {.routine = "ltMatmul", .type = type, .flags = {{Param::epilogue, 3}}});
    const std::vector<ClassicMistake> mistakes = listClassicMistakes(resolveCase(source));
    EXPECT_TRUE(std::ranges::contains(mistakes, "The bias is float", &ClassicMistake::title));
    for (const ClassicMistake& mistake : mistakes) {
      Case brokenCase = source;
      mistake.apply(brokenCase);
      EXPECT_TRUE(isFault(checkCase(brokenCase)->verdict)) << getName(type) << ": " << mistake.title;
    }
  }
}

TEST_F(CaseEdits, TheOrderMistakeIsTheManualsCallOnTheSameData) {
  const std::vector<Operand> operands = source.operands;
  listClassicMistakes(resolveCase(source)).front().apply(source);
  EXPECT_THAT(source.code, testing::HasSubstr("CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, 1, A, m, B, k, 0, C, m"));
  EXPECT_TRUE(source.operands == operands);
}

TEST_F(CaseEdits, LetterFillDrawsTheLetter) {
  source.setSize("m", "9");
  source.setSize("k", "9");
  source.findOperand("A")->fill = "letter-L";
  EXPECT_EQ(formatPicture(checkCase(source)->inputs[0]),
            ".........\n..#......\n..#......\n..#......\n..#......\n..#......\n..#......\n..#####..\n.........\n");
  source.findOperand("A")->fill = "letter-7";
  EXPECT_THAT(getErrorMessage([&] { resolveCase(source); }), testing::HasSubstr("letter-F"));
}

TEST_F(CaseEdits, LetterTimesIdentityShowsTheLetterInTheResult) {
  for (const char* routine : {"gemm", "symm", "trsm", "trmm", "gemmStridedBatched"}) {
    source = applyOperation({}, findOperationByName(routine));
    source.findOperand("B")->ld = "6";
    const int operand = applyLetterTimesIdentity(source);
    const CheckResultPtr outcome = checkCase(source);
    EXPECT_EQ(outcome->verdict, Verdict::match) << routine;
    EXPECT_GE(outcome->inputs[operand].getShape().rows, 32);
    EXPECT_THAT(formatPicture(outcome->inputs[operand]), testing::HasSubstr(".########"));
    EXPECT_EQ(formatPicture(outcome->outputs[0].result), formatPicture(outcome->inputs[operand])) << routine;
  }
}

TEST_F(CaseEdits, LetterFillsLeaveASolveInvertibleAndNeedAMatrix) {
  source = applyOperation({}, findOperationByName("trsm"));
  applyLetterFills(source);
  EXPECT_EQ(source.findOperand("A")->fill, "well-conditioned");
  EXPECT_EQ(source.findOperand("B")->fill, "letter-F");
  source = applyOperation({}, findOperationByName("axpy"));
  EXPECT_THAT(getErrorMessage([&] { applyLetterFills(source); }), testing::HasSubstr("no matrix"));
}

TEST_F(CaseEdits, PictureIsStretchedAndObeysTheStructure) {
  source = applyOperation({}, findOperationByName("trmm"));
  source.setSize("m", "4");
  const Matrix picture = Matrix::fromValues({1, 2, 2}, {1, 1, 0, 0.5});
  setValues(source.operands[0], samplePicture(picture, resolveCase(source)->operands[0]));
  const CheckResultPtr outcome = checkCase(source);
  EXPECT_EQ(formatPicture(outcome->inputs[0]), "#...\n##..\n..#.\n..##\n");
  EXPECT_EQ(outcome->inputs[0].at({0, 3, 3}), 50.0);
}

TEST_F(CaseEdits, NewDataChangesEveryFamilyEachTime) {
  for (const Family& family : getFamilies()) {
    source = applyOperation({}, findOperationByName(family.name));
    const auto listInputs = [&] {
      std::vector<Complex> values;
      const Matrix input = checkCase(source)->inputs[0];
      forEachElement(input.getShape(), [&](const ElementIndex& element) { values.push_back(input.at(element)); });
      return values;
    };
    for (int iteration = 0; iteration < 2; ++iteration) {
      const std::vector<Complex> before = listInputs();
      regenerateData(source);
      EXPECT_NE(listInputs(), before) << family.name;
    }
  }
}

TEST_F(CaseEdits, NewDataKeepsEnteredAndObservedValues) {
  setValues(source.operands[0], Matrix::fromValues({1, 2, 3}, std::vector<Complex>(6, 1)));
  setValues(source.operands[1], Matrix::fromValues({1, 3, 4}, std::vector<Complex>(12, 1)));
  EXPECT_THAT(getErrorMessage([&] { regenerateData(source); }), testing::HasSubstr("Entered values are kept"));
  source = makeDefaultCase();
  source.operands[2].observed = Values{Matrix::fromValues({1, 2, 4}, std::vector<Complex>(8, 1))};
  EXPECT_THAT(getErrorMessage([&] { regenerateData(source); }), testing::HasSubstr("observed values of C"));
}

TEST_F(CaseEdits, OnlyAFillThatTheUserChoseFollowsAChangeOfOperation) {
  for (const char* routine : {"trsm", "gemm", "trsv", "gemm"}) setOperation(source, findOperationByName(routine));
  EXPECT_EQ(source.findOperand("A")->fill, "ramp");
  source.findOperand("A")->fill = "hilbert";
  setOperation(source, findOperationByName("gemv"));
  EXPECT_EQ(source.findOperand("A")->fill, "hilbert");
}

TEST_F(CaseEdits, RealTypeKeepsTheRealPartOfEnteredValues) {
  changeType(ElementType::cf32);
  setValues(source.operands[0], Matrix::fromValues({1, 2, 3}, {{1, 9}, 2, 3, {4, -9}, 5, 6}));
  source.operands[0].elementEdits[{0, 0, 1}] = {20, 7};
  source.operands[1].fill = "3+4i";
  changeType(ElementType::f64);
  const CheckResultPtr outcome = checkCase(source);
  EXPECT_EQ(outcome->verdict, Verdict::match);
  EXPECT_EQ(outcome->inputs[0].at({0, 1, 0}), 4.0);
  EXPECT_EQ(outcome->inputs[0].at({0, 0, 1}), 20.0);
  EXPECT_EQ(source.operands[1].fill, "3");
}

}  // namespace
}  // namespace blascope

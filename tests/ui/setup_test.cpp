#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QLabel>

#include "tests/ui/window_test.h"
#include "ui/core/flat_style.h"
#include "ui/core/text.h"
#include "ui/panes/verdict/banner.h"
#include "ui/panes/verdict/code_diff.h"
#include "ui/widgets/field.h"
#include "ui/widgets/matrix/matrix_view.h"

namespace blascope {
namespace {

using testing::HasSubstr;
using testing::Not;
using Forms = WindowTest;
using Verdicts = WindowTest;

constexpr auto rowMajorBugCase = R"(
mean = "C = A*B"
code = "cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, 2, 4, 3, 1, A, 2, B, 3, 0, C, 2);"
[operands]
A = { type = "f32", shape = [2, 3], order = "row", fill = "ramp" }
B = { type = "f32", shape = [3, 4], order = "row", fill = "ramp" }
C = { type = "f32", shape = [2, 4], order = "row" }
)";

TEST_F(Forms, OpensOnCorrectCaseWithSuggestedBug) {
  EXPECT_EQ(getVerdict(), Verdict::match);
  EXPECT_EQ(findWidget<Banner>("Verdict")->getColorRole(), ColorRole::success);
  EXPECT_THAT(getLabelText(), HasSubstr("Try"));
  EXPECT_FALSE(document.isModified());
  EXPECT_FALSE(isWidgetVisible("Apply fix"));
  EXPECT_EQ(window.size(), QSize(1366, 768));
}

TEST_F(Forms, EveryFamilyIsSelectableMatchesAndFitsTheScreen) {
  for (const Family& family : getFamilies()) {
    SCOPED_TRACE(family.name);
    selectItem("Operation", toQString(family.name) + " ");
    ASSERT_EQ(document.getCase().operation->routine, family.name);
    EXPECT_EQ(getVerdict(), Verdict::match);
    for (const ArgumentField& argument : session.getForms().front().fields)
      EXPECT_TRUE(argument.isOptional || !findWidget<Field>(toQString(getName(argument.param)))->toolTip().isEmpty());
    EXPECT_LE(window.minimumSizeHint().width(), 1366);
  }
}

TEST_F(Forms, ScalarsAndTransposesChangeTheReference) {
  const auto getFirstElement = [&] { return session.getOutcome()->outputs[0].reference.at({}).real(); };
  EXPECT_EQ(getFirstElement(), 38);
  typeText("expected alpha", "-2.5");
  EXPECT_EQ(getFirstElement(), -95);
  typeText("expected alpha", "1");
  selectItem("expected transa", "Aᵀ");
  EXPECT_EQ(getFirstElement(), 1 * 1 + 3 * 5 + 5 * 9);
  typeText("expected beta", "1");
  EXPECT_TRUE(document.getCase().findOperand("C")->isInitialized());
  selectItem("Type", "cf64");
  EXPECT_EQ(session.getForms().back().routine, "cublasZgemm");
  EXPECT_EQ(getVerdict(), Verdict::match);
}

TEST_F(Forms, NonNumericScalarIsMarkedAndCaseIsUnchanged) {
  typeText("expected alpha", "x");
  EXPECT_EQ(getColorRole(findWidget("expected alpha")), ColorRole::error);
  EXPECT_FALSE(document.isModified());
  pressKey(Qt::Key_Tab);
  EXPECT_EQ(findWidget<Field>("expected alpha")->text(), "1");
}

TEST_F(Forms, ArgumentIsDerivedUntilEdited) {
  typeText("B ld", "9");
  EXPECT_EQ(getVerdict(), Verdict::match);
  EXPECT_EQ(findWidget<Field>("lda")->text(), "9");

  typeText("lda", "-1");
  EXPECT_EQ(getVerdict(), Verdict::rejected);
  EXPECT_EQ(getColorRole(findWidget("lda")), ColorRole::warning);
  typeText("B ld", "7");
  typeText("expected alpha", "2");
  EXPECT_EQ(findWidget<Field>("lda")->text(), "-1");
  EXPECT_THAT(getLabelText(), HasSubstr("lda: actual -1, expected 7"));

  clickWidget("Reset lda");
  EXPECT_EQ(getVerdict(), Verdict::match);
  EXPECT_EQ(findWidget<Field>("lda")->text(), "7");
  EXPECT_EQ(getColorRole(findWidget("lda")), ColorRole::normal);
  clickWidget("Copy");
  EXPECT_THAT(QApplication::clipboard()->text().toStdString(), HasSubstr("&alpha, B, 7, A"));
}

TEST_F(Forms, PartialInputAndFocusPersistAcrossResults) {
  typeText("ldc", "2");
  auto* field = findWidget<Field>("ldc");
  QString typedText = "2";
  for (const char key : std::string("  * (1 + 1)")) {
    QTest::keyClick(field, key);
    waitUntilIdle();
    EXPECT_EQ(field->text(), typedText += key);
    EXPECT_EQ(window.focusWidget(), field);
  }
  EXPECT_EQ(getVerdict(), Verdict::match);
}

TEST_F(Forms, TypingInOneFieldUndoesAsOneStep) {
  typeText("size m", "123");
  typeText("size n", "45");
  pressKey(Qt::CTRL | Qt::Key_Z);
  EXPECT_EQ(findWidget<Field>("size n")->text(), "4");
  EXPECT_EQ(findWidget<Field>("size m")->text(), "123");
  pressKey(Qt::CTRL | Qt::Key_Z);
  EXPECT_EQ(document.getCase(), makeDefaultCase());
  EXPECT_FALSE(window.isWindowModified());
  pressKey(Qt::CTRL | Qt::Key_Y);
  EXPECT_EQ(session.getOutcome()->outputs[0].reference.getShape(), (Shape{1, 123, 4}));
}

TEST_F(Forms, ArrowKeysStepNumbersAndFlags) {
  typeText("size k", "5");
  pressKey(Qt::Key_Up);
  EXPECT_EQ(session.getResolvedCase()->sizes.at("k"), 6);
  findWidget("transa")->setFocus();
  pressKey(Qt::Key_Down);
  EXPECT_EQ(document.getCase().arguments.at(Param::transa), "CUBLAS_OP_T");
}

TEST_F(Forms, TabVisitsTheFormFromTopToBottomAfterItIsRebuilt) {
  selectItem("Operation", "gemv ");
  findWidget("Operation")->setFocus();
  QStringList visited;
  for (int i = 0; i < 60 && !visited.contains("incy"); ++i) {
    QTest::keyClick(window.focusWidget(), Qt::Key_Tab);
    visited << window.focusWidget()->accessibleName();
  }
  qsizetype previousIndex = -1;
  for (const char* name : {"formula", "size m", "expected alpha", "A shape", "x inc", "trans", "incy"})
    EXPECT_LT(std::exchange(previousIndex, visited.indexOf(name)), visited.indexOf(name)) << name;
}

TEST_F(Forms, CustomFormulaClearsOperationAndCanAddOperand) {
  typeText("formula", "C = A*B + D");
  EXPECT_FALSE(document.getCase().operation);
  EXPECT_EQ(findWidget<QComboBox>("Operation")->currentIndex(), -1);
  EXPECT_THAT(getBannerText(), HasSubstr("D"));
  clickWidget("Add");
  EXPECT_EQ(findWidget<Field>("D shape")->text(), "m×n");
  typeText("formula", "D = A*B + D");
  EXPECT_EQ(getVerdict(), Verdict::match);
}

TEST_F(Forms, LiteralShapesAndWrittenCodeCanBeEdited) {
  loadCase(rowMajorBugCase);
  for (const char* operand : {"A", "B", "C"}) selectItem(operand + QString(" order"), "col");
  EXPECT_EQ(getVerdict(), Verdict::match);
  typeText("A shape", "10x3");
  typeText("C shape", "10 x 4");
  // No check result arrives between these keystrokes.
  for (const char* argument : {"m", "lda", "ldc"}) {
    findWidget<Field>(argument)->selectAll();
    QTest::keyClicks(findWidget(argument), "5 + 5");
  }
  waitUntilIdle();
  EXPECT_THAT(document.getCase().code, HasSubstr("CUBLAS_OP_N, 5 + 5, 4, 3, 1, A, 5 + 5, B, 3, 0, C, 5 + 5);"));
  EXPECT_EQ(getVerdict(), Verdict::match);
}

TEST_F(Forms, EveryStorageKeyIsEditable) {
  typeText("size k", "2");
  clickWidget("More of A");
  for (const auto& [key, text] : std::initializer_list<std::pair<const char*, const char*>>{{"A allocated", "64"},
                                                                                            {"A uploaded", "8"},
                                                                                            {"A copied back", "4"},
                                                                                            {"A offset", "1"},
                                                                                            {"A band", "1, 0"},
                                                                                            {"A fill", "10*i + j"},
                                                                                            {"A ld", "5"}})
    typeText(key, text);
  selectItem("A structure", "symmetric");
  selectItem("A stored", "lower");
  selectItem("A packed", "yes");
  selectItem("A memory", "host");
  selectItem("A type", "f64");
  EXPECT_EQ(*document.getCase().findOperand("A"), (Operand{.name = "A",
                                                           .type = ElementType::f64,
                                                           .shape = {"m", "k"},
                                                           .fill = "10*i + j",
                                                           .structure = Structure::symmetric,
                                                           .order = Order::row,
                                                           .ld = "5",
                                                           .offset = "1",
                                                           .band = {"1", "0"},
                                                           .stored = Triangle::lower,
                                                           .packed = true,
                                                           .memory = MemorySpace::host,
                                                           .allocBytes = "64",
                                                           .uploadBytes = "8",
                                                           .downloadBytes = "4"}));
  typeText("A strides", "1, m");
  EXPECT_THAT(document.getCase().findOperand("A")->strides, testing::ElementsAre("1", "m"));
  clickWidget("More of A");
  EXPECT_THAT(getLabelText(), HasSubstr("allocated: 64 bytes"));
}

TEST_F(Forms, NewDataRegeneratesRandomFills) {
  typeText("A fill", "random");
  const Complex before = session.getOutcome()->inputs[0].at({});
  clickWidget("New data");
  EXPECT_NE(session.getOutcome()->inputs[0].at({}), before);
}

TEST_F(Verdicts, InvalidInputIsReportedInlineAndMarksResultsStale) {
  typeText("size m", "<b>");
  EXPECT_EQ(session.getState(), Session::State::badInput);
  EXPECT_EQ(getBannerText(), session.getError().toStdString());
  EXPECT_TRUE(findWidget<MatrixView>("Results")->isStale());
  EXPECT_EQ(QApplication::activeModalWidget(), nullptr);
  typeText("size m", "3");
  EXPECT_FALSE(findWidget<MatrixView>("Results")->isStale());
  EXPECT_EQ(getVerdict(), Verdict::match);
}

TEST_F(Verdicts, WithoutLiveAnEditWaitsForRun) {
  clickWidget("Live");
  typeText("size m", "5");
  EXPECT_FALSE(session.isOutcomeCurrent());
  EXPECT_TRUE(findWidget<MatrixView>("Results")->isStale());
  EXPECT_THAT(getBannerText(), HasSubstr("not been run"));
  pressKey(Qt::Key_F5);
  EXPECT_EQ(findWidget<MatrixView>("Results")->getContent().getShape().rows, 5);
  EXPECT_EQ(getVerdict(), Verdict::match);
}

TEST_F(Verdicts, LongTaskShowsProgressAndCanBeCancelled) {
  EXPECT_FALSE(isWidgetVisible("Progress"));
  std::vector<event::Ended::Reason> endReasons;
  QObject::connect(&session, &Session::taskEnded,
                   [&](Generation, const event::Ended& end) { endReasons.push_back(end.reason); });
  session.postTask([](Checker&, const TaskContext& task) {
    for (task.beginStage("Waiting");; QTest::qSleep(1)) task.reportProgress(0.5);
  });
  ASSERT_TRUE(
      QTest::qWaitFor([&] { return isWidgetVisible("Progress") && getLabelText().contains("Waiting"); }, 60'000));
  clickWidget("Cancel");
  EXPECT_FALSE(isWidgetVisible("Progress"));
  EXPECT_THAT(endReasons, testing::ElementsAre(event::Ended::Reason::cancelled));

  document.edit("Grow", [](Case& source) { source.setSize("m", "50"); });
  session.cancel();
  waitUntilIdle();
  EXPECT_THAT(getBannerText(), HasSubstr("Cancelled"));
  EXPECT_TRUE(findWidget<MatrixView>("Results")->isStale());
  pressKey(Qt::Key_F5);
  EXPECT_EQ(getVerdict(), Verdict::match);
}

TEST_F(Verdicts, OnlyTheLastOfManyEditsIsShown) {
  std::vector<Index> displayedSizes;
  QObject::connect(&session, &Session::outcomeChanged,
                   [&] { displayedSizes.push_back(session.getOutcome()->resolved->sizes.at("m")); });
  for (int m = 3; m <= 40; ++m) document.edit("Grow", [&](Case& source) { source.setSize("m", std::to_string(m)); });
  waitUntilIdle();
  EXPECT_THAT(displayedSizes, testing::AllOf(Not(testing::IsEmpty()), testing::Each(40)));
}

TEST_F(Verdicts, FindingHighlightsArgumentsAndFixIsOneClick) {
  typeText("size m", "3");
  typeText("ldc", "1");
  EXPECT_EQ(getBannerText(), session.getDiagnosis()->headline);
  clickWidget("Details");
  clickWidget("Finding: leading-dimension");
  EXPECT_EQ(getColorRole(findWidget("ldc")), ColorRole::error);
  EXPECT_EQ(getColorRole(findWidget("lda")), ColorRole::normal);
  EXPECT_THAT(findWidget<QLabel>("Before")->text().toStdString(), HasSubstr(">1</b>"));
  EXPECT_THAT(getLabelText(), HasSubstr(session.getDiagnosis()->fix->proof));

  clickWidget("Apply fix");
  EXPECT_EQ(getVerdict(), Verdict::match);
  EXPECT_FALSE(isWidgetVisible("Apply fix"));
  EXPECT_FALSE(isWidgetVisible("Finding: leading-dimension"));
  pressKey(Qt::CTRL | Qt::Key_Z);
  EXPECT_EQ(getVerdict(), Verdict::rejected);
}

TEST_F(Verdicts, AWeakTestOpensItsFailingCase) {
  typeText("size n", "3");
  typeText("lda", "k");
  EXPECT_EQ(getVerdict(), Verdict::match);
  EXPECT_EQ(findWidget<Banner>("Verdict")->getColorRole(), ColorRole::warning);
  clickWidget("Show it failing");
  EXPECT_NE(getVerdict(), Verdict::match);
}

TEST(CodeDiff, MarksChangedArgumentsAndEscapesTheRest) {
  const CodeDiff diff = highlightDifferences("f(a < b, m * k, 1);", "f(a < b, n, 1);", "red", "blue");
  EXPECT_THAT(diff.before.toStdString(), HasSubstr("f(a &lt; b, <b style='background:red'>m * k</b>, 1);"));
  EXPECT_THAT(diff.after.toStdString(), HasSubstr("f(a &lt; b, <b style='background:blue'>n</b>, 1);"));
}

}  // namespace
}  // namespace blascope

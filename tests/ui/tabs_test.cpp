#include <QApplication>
#include <QClipboard>
#include <QLabel>
#include <QLineEdit>
#include <QTabBar>

#include "tests/ui/window_test.h"
#include "ui/panes/verdict/banner.h"
#include "ui/widgets/code_editor.h"
#include "ui/widgets/matrix/view_controls.h"

namespace blascope {
namespace {

using testing::HasSubstr;

class Tabs : public WindowTest {
 protected:
  MatrixView* getResultsView() const { return findWidget<MatrixView>("Results"); }

  static void clickElement(MatrixView* view, const ElementIndex& element, int panel = 0,
                           Qt::KeyboardModifiers modifiers = {}) {
    view->setFocus();
    QTest::mouseClick(view, Qt::LeftButton, modifiers, view->getElementRect(element, panel).center());
  }

  MatrixView* showOperand(int index) {
    window.showTab("Operands");
    waitUntilIdle();
    auto* operands = findWidget<QTabBar>("Operand");
    EXPECT_TRUE(operands->rect().contains(operands->tabRect(index).center()));
    QTest::mouseClick(operands, Qt::LeftButton, {}, operands->tabRect(index).center());
    waitUntilIdle();
    return findWidget<MatrixView>("Operand values");
  }

  /// Samples a pixel near the corner of a cell, away from its number.
  QRgb sampleCellColor(const ElementIndex& element, int panel) const {
    return getResultsView()->grab().toImage().pixel(getResultsView()->getElementRect(element, panel).topLeft() +
                                                    QPoint(5, 5));
  }

  double getInputValue(int operand, Index row, Index col) const {
    return session.getOutcome()->inputs[operand].at({0, row, col}).real();
  }
};

TEST(OperandsTab, PasteIsDisabledBeforeCaseHasRun) {
  Case invalidCase = makeDefaultCase();
  invalidCase.mean = "C = (";
  Document document(invalidCase);
  Session session(document, {.kind = DeviceChoice::Kind::cpu});
  MainWindow window(session);
  window.show();
  window.showTab("Operands");
  ASSERT_FALSE(session.getOutcome());
  int pasteButtonCount = 0;
  for (const auto* button : window.findChildren<QAbstractButton*>())
    if (button->text() == "Paste") {
      ++pasteButtonCount;
      EXPECT_FALSE(button->isEnabled());
    }
  EXPECT_EQ(pasteButtonCount, 1);
}

TEST_F(Tabs, CpuModelIsNeverLabelledAsGpu) {
  EXPECT_EQ(getResultsView()->getContent().panels.at(1).title, "CPU model");
  EXPECT_EQ(findWidget<QAbstractButton>("Device")->text(), "CPU model");
}

TEST_F(Tabs, PanelsShareHoveredAndSelectedElement) {
  clickElement(getResultsView(), {0, 1, 2}, 2);
  EXPECT_EQ(session.getSelectedElement().element, (ElementIndex{0, 1, 2}));
  const QPointF point = getResultsView()->getElementRect({0, 0, 3}, 1).center();
  QMouseEvent moveEvent(QEvent::MouseMove, point, point, Qt::NoButton, {}, {});
  QApplication::sendEvent(getResultsView(), &moveEvent);
  EXPECT_EQ(session.getFocusedElement()->element, (ElementIndex{0, 0, 3}));
  pressKey(Qt::Key_Left);
  EXPECT_EQ(session.getFocusedElement()->element, (ElementIndex{0, 1, 1}));
  typeText("size m", "1");
  EXPECT_EQ(session.getSelectedElement().element, (ElementIndex{0, 0, 1}));
}

TEST_F(Tabs, RoundingUsesMatchColorAndEachErrorHasItsColor) {
  typeText("A fill", "random");
  typeText("B fill", "random");
  ASSERT_GT(session.getOutcome()->outputs[0].maxDifference, 0);
  const ElementColors colors;
  for (Index col = 0; col < 4; ++col) EXPECT_EQ(sampleCellColor({0, 1, col}, 2), colors.getMatchColor());

  typeText("m", "3");
  EXPECT_EQ(sampleCellColor({0, 1, 2}, 2), colors.getMatchColor());
  EXPECT_EQ(sampleCellColor({0, 1, 3}, 2), colors.getColor(DisplayState::unwritten));
  clickWidget("Reset all");
  clickWidget("More of C");
  typeText("C copied back", "16");
  EXPECT_EQ(sampleCellColor({0, 1, 0}, 1), colors.getColor(DisplayState::notCopied));
  typeText("C copied back", "");
  typeText("beta", "1");
  EXPECT_EQ(sampleCellColor({0, 1, 0}, 2), colors.getColor(DisplayState::uninitialized));
}

TEST_F(Tabs, SingleMismatchIsVisibleZoomedOutAndSelectedByShortcut) {
  loadCase(R"(
mean = "C = A"
code = "cublasScopy(h, 1000000, A, 1, C, 1); cublasSscal(h, 1, 2, C + 613 * 1000 + 777, 1);"
[operands]
A = { type = "f32", shape = [1000, 1000], order = "row", fill = 1 }
C = { type = "f32", shape = [1000, 1000], order = "row" }
)");
  const ElementIndex mismatchIndex{0, 613, 777};
  EXPECT_FALSE(getResultsView()->getViewport().areNumbersVisible());
  const QImage image =
      getResultsView()->grab(getResultsView()->getElementRect(mismatchIndex, 2).adjusted(-2, -2, 2, 2)).toImage();
  int errorPixelCount = 0;
  for (int y = 0; y < image.height(); ++y)
    for (int x = 0; x < image.width(); ++x)
      errorPixelCount += image.pixel(x, y) == ElementColors().getDifferenceColor(1);
  EXPECT_GT(errorPixelCount, 0);

  pressKey(Qt::Key_F8);
  EXPECT_EQ(session.getSelectedElement().element, mismatchIndex);
  EXPECT_TRUE(getResultsView()->getViewport().areNumbersVisible());
  const Rect before = getResultsView()->getViewport().getVisibleRect();
  const QPoint dragStart = getResultsView()->getElementRect(mismatchIndex).center();
  QTest::mousePress(getResultsView(), Qt::LeftButton, {}, dragStart);
  QTest::mouseMove(getResultsView(), dragStart - QPoint(0, 3 * getResultsView()->getViewport().getCellSize().height()));
  QTest::mouseRelease(getResultsView(), Qt::LeftButton);
  EXPECT_EQ(getResultsView()->getViewport().getVisibleRect().row, before.row + 3);
  pressKey(Qt::Key_0);
  EXPECT_EQ(getResultsView()->getViewport().getVisibleRect(), (Rect{0, 0, 0, 1000, 1000}));
}

TEST_F(Tabs, BatchStripShowsMismatchedEntries) {
  loadCase(R"(
mean = "C = A*B"
code = "cublasSgemmStridedBatched(h, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, 1, A, 2, 4, B, 2, 4, 0, C, 2, 4, 3);"
[operands]
A = { type = "f32", shape = [5, 2, 2], order = "col", fill = "ramp" }
B = { type = "f32", shape = [5, 2, 2], order = "col", fill = "ramp" }
C = { type = "f32", shape = [5, 2, 2], order = "col" }
)");
  EXPECT_THAT(getLabelText(), HasSubstr("5 in the batch, 2 mismatched"));
  auto* strip = qobject_cast<BatchStrip*>(findWidget("Batch index")->parentWidget());
  QTest::mouseClick(strip, Qt::LeftButton, {}, strip->getSlotRect(4).center());
  EXPECT_EQ(session.getSelectedElement().element.batchIndex, 4);
  EXPECT_EQ(sampleCellColor({4, 1, 1}, 2), ElementColors().getColor(DisplayState::unwritten));
  getResultsView()->setFocus();
  pressKey(Qt::Key_BracketLeft);
  pressKey(Qt::Key_BracketLeft);
  EXPECT_EQ(sampleCellColor({2, 1, 1}, 2), ElementColors().getMatchColor());
}

TEST_F(Tabs, MultipleOutputsHaveSelectorAndEmptyOutputHasNoPanels) {
  selectItem("Operation", "swap ");
  selectItem("Output", "y");
  EXPECT_EQ(getResultsView()->getContent().comparison->operand, session.getResolvedCase()->findOperandIndex("y"));
  typeText("size n", "0");
  EXPECT_EQ(getVerdict(), Verdict::match);
  EXPECT_TRUE(getResultsView()->getContent().panels.empty());
  EXPECT_FALSE(session.getFocusedElement());
}

TEST_F(Tabs, ElementIsEditedByTyping) {
  MatrixView* view = showOperand(1);
  clickElement(view, {0, 1, 0});
  QTest::keyClick(view, '-');
  QTest::keyClicks(window.focusWidget(), "0.5");
  pressKey(Qt::Key_Return);
  EXPECT_EQ(getInputValue(1, 1, 0), -0.5);
  EXPECT_EQ(session.getOutcome()->outputs[0].reference.at({}).real(), 1 * 1 - 2 * 0.5 + 3 * 9);
  EXPECT_EQ(window.focusWidget(), view);

  EXPECT_EQ(view->getCurrent(), (ElementIndex{0, 2, 0}));
  pressKey(Qt::Key_Up);
  pressKey(Qt::Key_F2);
  typeText("Element value", "1+2i");
  pressKey(Qt::Key_Return);
  EXPECT_THAT(findWidget<Banner>("Notice")->getMessage().toStdString(), HasSubstr("cannot hold complex"));
  pressKey(Qt::Key_Escape);
  pressKey(Qt::Key_Delete);
  EXPECT_EQ(getInputValue(1, 1, 0), 5);
}

TEST_F(Tabs, TypedValueIsCommittedWhenEditorLosesFocus) {
  MatrixView* view = showOperand(0);
  const auto typeValue = [&](const char* text) {
    QTest::keyClick(view, text[0]);
    QTest::keyClicks(window.focusWidget(), text + 1);
  };
  clickElement(view, {0, 0, 2});
  typeValue("71");
  pressKey(Qt::Key_Tab);
  EXPECT_EQ(view->getCurrent(), (ElementIndex{0, 1, 0}));
  typeValue("72");
  QTest::mouseClick(view, Qt::LeftButton, {}, view->getElementRect({0, 1, 1}, 0).center());
  typeValue("73");
  pressKey(Qt::Key_Escape);
  clickElement(view, {0, 1, 2});
  typeValue("74");
  pressKey(Qt::CTRL | Qt::Key_D);
  clickElement(view, {0, 0, 0});
  typeValue("75");
  showOperand(1);
  EXPECT_EQ(document.getCase().findOperand("A")->elementEdits,
            (ElementEdits{{{0, 0, 2}, 71}, {{0, 1, 0}, 72}, {{0, 1, 2}, 74}, {{0, 0, 0}, 75}}));
  EXPECT_TRUE(document.getCase().findOperand("B")->elementEdits.empty());
}

TEST_F(Tabs, TransposePreservesValuesEditsAndLd) {
  document.edit("Set values", [](Case& source) {
    source.findOperand("A")->fill.clear();
    source.findOperand("A")->values = Values{Matrix::fromValues({1, 2, 3}, {10, 20, 30, 40, 50, 60})};
    source.findOperand("A")->elementEdits[{0, 0, 2}] = 77;
  });
  typeText("A ld", "8");
  selectItem("expected transa", "Aᵀ");
  EXPECT_EQ(getVerdict(), Verdict::match);
  EXPECT_EQ(getInputValue(0, 0, 1), 40);
  EXPECT_EQ(getInputValue(0, 2, 0), 77);
  EXPECT_EQ(document.getCase().findOperand("A")->ld, "8");

  typeText("A ld", "2");  // The minimum ld, which becomes 3 after the next transpose.
  selectItem("expected transa", "A");
  selectItem("Type", "f64");
  EXPECT_EQ(getVerdict(), Verdict::match);
  EXPECT_EQ(getInputValue(0, 1, 0), 40);
  EXPECT_EQ(getInputValue(0, 0, 2), 77);
  EXPECT_EQ(document.getCase().findOperand("A")->ld, "k");
}

TEST_F(Tabs, ATransposeKeepsASquareMatrixAndTheLengthOfAnEditedVector) {
  typeText("size m", "3");
  document.edit("Edit", [](Case& source) { source.findOperand("A")->elementEdits[{0, 0, 2}] = 77; });
  selectItem("expected transa", "Aᵀ");
  EXPECT_EQ(getInputValue(0, 0, 2), 77);

  selectItem("Operation", "gemv ");
  document.edit("Edit", [](Case& source) { source.findOperand("x")->elementEdits[{0, 3, 0}] = 88; });
  selectItem("expected trans", "Aᵀ");
  EXPECT_EQ(getVerdict(), Verdict::match);
  EXPECT_EQ(getInputValue(session.getResolvedCase()->findOperandIndex("x"), 3, 0), 88);
}

TEST_F(Tabs, BlocksAreCopiedAndPasted) {
  MatrixView* view = showOperand(1);
  clickElement(view, {0, 1, 2});
  clickElement(view, {0, 2, 3}, 0, Qt::ShiftModifier);
  pressKey(Qt::CTRL | Qt::Key_C);
  EXPECT_EQ(QApplication::clipboard()->text(), "7.0\t8.0\n11.0\t12.0\n");

  view = showOperand(0);
  clickElement(view, {0, 0, 1});
  pressKey(Qt::CTRL | Qt::Key_V);
  EXPECT_EQ(std::vector({getInputValue(0, 0, 0), getInputValue(0, 0, 1), getInputValue(0, 1, 2)}),
            std::vector<double>({1, 7, 12}));
  clickElement(view, {0, 1, 1});
  const Case before = document.getCase();
  pressKey(Qt::CTRL | Qt::Key_V);
  EXPECT_THAT(findWidget<Banner>("Notice")->getMessage().toStdString(), HasSubstr("from A[1,1] onward is 1×2"));
  EXPECT_EQ(document.getCase(), before);

  QApplication::clipboard()->setText("array([[6., 5., 4.],\n       [3., 2., 1.]])");
  clickElement(view, {});
  pressKey(Qt::CTRL | Qt::Key_V);
  EXPECT_EQ(getInputValue(0, 1, 0), 3);
  EXPECT_TRUE(document.getCase().findOperand("A")->elementEdits.empty());
}

TEST_F(Tabs, CodeTabExplainsTheArgumentsOfTheCallAtTheCursor) {
  loadCase(R"(
mean = "y = 6*x"
code = """
cublasScopy(h, n, x, 1, y, 1);
cublasSscal(h, n, 6, y, 1);
"""
sizes = { n = 5 }
[operands]
x = { type = "f32", shape = ["n"], fill = "ramp" }
y = { type = "f32", shape = ["n"] }
)");
  window.showTab("Code");
  auto* editor = findWidget<CodeEditor>("Code");
  const auto* table = findWidget<QTextEdit>("Arguments of the call");
  editor->moveCursor(QTextCursor::Start);
  EXPECT_THAT(table->toPlainText().toStdString(),
              testing::AllOf(HasSubstr("cublasScopy on line 1"), HasSubstr("n = 5"), HasSubstr("incy")));
  editor->moveCursor(QTextCursor::NextBlock);
  EXPECT_THAT(table->toPlainText().toStdString(),
              testing::AllOf(HasSubstr("cublasSscal on line 2"), HasSubstr("alpha")));
}

TEST_F(Tabs, TypedCodeOverridesDerivedCodeAndShowsErrorsInline) {
  window.showTab("Code");
  auto* editor = findWidget<CodeEditor>("Code");
  const QString derived = editor->toPlainText();
  EXPECT_EQ(derived.toStdString(), session.getResolvedCase()->program.code);
  applyTheme(true);
  applyTheme(false);
  EXPECT_FALSE(document.isModified());

  editor->setFocus();
  pressKey(Qt::CTRL | Qt::Key_End);
  pressKey(Qt::Key_Return);
  QTest::keyClicks(editor, "cublasSscal(h, 8, 2, Q, 1);");
  waitUntilIdle();
  EXPECT_THAT(findWidget<QLabel>("Code error")->text().toStdString(), HasSubstr("Q"));
  EXPECT_EQ(editor->getErrorLine(), editor->blockCount());
  EXPECT_FALSE(findWidget("lda")->isEnabled());
  for (int i = 0; i < 5; ++i) pressKey(Qt::Key_Left);
  pressKey(Qt::Key_Backspace);
  QTest::keyClicks(editor, "C");
  waitUntilIdle();
  EXPECT_EQ(getVerdict(), Verdict::mismatch);
  EXPECT_FALSE(isWidgetVisible("Code error"));

  pressKey(Qt::CTRL | Qt::Key_Z);
  EXPECT_EQ(editor->toPlainText(), derived);
  EXPECT_EQ(getVerdict(), Verdict::match);
}

TEST(Viewport, EveryShapeFitsAndEveryCellIsReadableAndHitTestable) {
  for (const Shape shape : {Shape{1, 1, 1}, Shape{1, 2, 4}, Shape{1, 16384, 16384}, Shape{1, 1 << 28, 1},
                            Shape{1, 1, 1 << 28}, Shape{1, 3, 100'000}, Shape{1, 777, 13}}) {
    SCOPED_TRACE(formatShape(shape));
    Viewport viewport;
    viewport.setShape(shape);
    viewport.setAvailableSize({300, 400}, 15);
    EXPECT_EQ(viewport.getVisibleRect(), (Rect{0, 0, 0, shape.rows, shape.cols}));
    EXPECT_GE(std::min(viewport.getArea().width(), viewport.getArea().height()), 40);
    for (const ElementIndex element : {ElementIndex{}, ElementIndex{0, shape.rows / 2, shape.cols / 3},
                                       ElementIndex{0, shape.rows - 1, shape.cols - 1}}) {
      viewport.zoomTo(element);
      EXPECT_TRUE(viewport.areNumbersVisible());
      EXPECT_EQ(viewport.findElementAt(viewport.getRect(element).center()), element);
    }
  }
}

TEST(Viewport, ZoomingKeepsTheCellUnderThePointer) {
  Viewport viewport;
  viewport.setShape({1, 4096, 4096});
  viewport.setAvailableSize({400, 400}, 15);
  viewport.zoomBy(30, {100, 300});
  const auto element = viewport.findElementAt({101, 301});
  viewport.zoomBy(4, viewport.getRect(*element).center());
  EXPECT_NEAR(element->row, 3072, 1);
  EXPECT_NEAR(viewport.getRect(*element).center().x(), 101, 3);
}

}  // namespace
}  // namespace blascope

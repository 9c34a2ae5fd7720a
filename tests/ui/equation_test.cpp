#include <QCheckBox>
#include <QClipboard>
#include <QLabel>
#include <QMenu>
#include <QPushButton>
#include <QSlider>
#include <QTemporaryDir>

#include "tests/ui/window_test.h"
#include "ui/core/flat_style.h"
#include "ui/core/text.h"
#include "ui/panes/verdict/banner.h"
#include "ui/widgets/field.h"
#include "ui/widgets/matrix/matrix_view.h"

namespace blascope {
namespace {

using testing::HasSubstr;
using testing::Not;

class EquationTab : public WindowTest {
 protected:
  MatrixView* findView(const QString& name) const { return findWidget<MatrixView>(name); }

  /// Two clicks: on the button, and on the item of its menu that starts with `item`.
  void clickMenuItem(const QString& buttonName, const QString& item) {
    QMenu* menu = findWidget<QPushButton>(buttonName)->menu();
    QTimer clickTimer;
    QObject::connect(&clickTimer, &QTimer::timeout, [&] {
      if (!menu->isVisible()) return;
      clickTimer.stop();
      for (QAction* action : menu->actions())
        if (action->text().startsWith(item))
          return QTest::mouseClick(menu, Qt::LeftButton, {}, menu->actionGeometry(action).center());
      ADD_FAILURE() << buttonName.toStdString() << " does not offer " << item.toStdString();
      menu->close();
    });
    clickTimer.start(1);
    clickWidget(buttonName);
    window.activateWindow();
    waitUntilIdle();
  }

  void clickElement(const QString& viewName, const ElementIndex& element, int panel = 0) const {
    MatrixView* view = findView(viewName);
    view->setFocus();
    QTest::mouseClick(view, Qt::LeftButton, {}, view->getElementRect(element, panel).center());
    waitUntilIdle();
  }

  /// The displayed values, with a semicolon after each row.
  std::string formatValues(const QString& viewName) const {
    const Matrix& matrix = findView(viewName)->getContent().values;
    QString text;
    forEachElement(matrix.getShape(), [&](const ElementIndex& element) {
      text += QString::number(matrix.at(element).real()) + (element.col + 1 == matrix.getShape().cols ? ";" : " ");
    });
    return text.toStdString();
  }

  /// One character for each element: # if its cell has a pixel of `color`.
  std::string findCellsWithColor(const QString& viewName, const QColor& color) const {
    MatrixView* view = findView(viewName);
    const QImage image = view->grab().toImage();
    const Shape& shape = view->getContent().getShape();
    std::string text;
    forEachElement(shape, [&](const ElementIndex& element) {
      const QRect rect = view->getElementRect(element);
      bool hasColor = false;
      for (int y = rect.top() + 1; y < rect.bottom() - 1; ++y)
        for (int x = rect.left() + 4; x < rect.right() - 4; ++x) hasColor |= image.pixel(x, y) == color.rgb();
      text += hasColor ? '#' : '.';
      if (element.col + 1 == shape.cols) text += ';';
    });
    return text;
  }

  void typeKeys(const QString& text) const {
    for (const QChar character : text) {
      const Qt::Key key = character == '\t' ? Qt::Key_Tab : Qt::Key_Return;
      character.isSpace() ? QTest::keyClick(window.focusWidget(), key)
                          : QTest::keyClick(window.focusWidget(), character.toLatin1());
    }
    waitUntilIdle();
  }
};

TEST_F(EquationTab, ThreeClicksShowTheCauseOfAnLdaMistakeAndOneMoreFixesIt) {
  clickMenuItem("Break it", "lda ignores the padding");
  clickElement("Results", {0, 1, 1}, 1);
  EXPECT_EQ(getVerdict(), Verdict::undefined);
  EXPECT_THAT(getBannerText(), HasSubstr("lda"));
  EXPECT_THAT(getLabelText(), HasSubstr("✗ B\nmisread"));
  EXPECT_THAT(getLabelText(), Not(HasSubstr("✗ A")));
  EXPECT_EQ(formatValues("B as read"), "1 2 3 4;nan 5 6 7;8 nan 9 10;");
  EXPECT_EQ(findCellsWithColor("B as read", ElementColors().getColor(DisplayState::uninitialized)), "....;#...;.#..;");
  EXPECT_EQ(findCellsWithColor("B values", getTheme().read), ".#..;#...;....;");

  clickWidget("Apply fix");
  EXPECT_EQ(getVerdict(), Verdict::match);
  EXPECT_EQ(formatValues("B as read"), formatValues("B values"));
  EXPECT_THAT(getLabelText(), Not(HasSubstr("misread")));
}

TEST_F(EquationTab, EveryFamilyShowsItsInputsWithoutOverlapOrFalseAlarm) {
  for (const Family& family : getFamilies()) {
    SCOPED_TRACE(family.name);
    document.reset(applyOperation({}, findOperationByName(family.name)));
    waitUntilIdle();
    EXPECT_THAT(getLabelText(), Not(HasSubstr("✗")));
    MatrixView* results = findView("Results");
    QRegion covered;
    const ResolvedCase& resolved = *session.getResolvedCase();
    for (int operand = 0; operand < std::ssize(resolved.names); ++operand) {
      if (!containsSymbol(resolved.specification.front().value, operand)) continue;
      const MatrixView* view = findView(toQString(resolved.names[operand]) + " values");
      EXPECT_TRUE(view->getViewport().isFullyVisible());
      EXPECT_TRUE(view->getViewport().areShortNumbersVisible());
      EXPECT_FALSE(covered.intersects(view->geometry()));
      covered += view->geometry();
    }
    const Shape& shape = results->getContent().getShape();
    for (int panel = 0; panel < 3; ++panel) {
      const QRect cells =
          results->getElementRect({}, panel) | results->getElementRect({0, shape.rows - 1, shape.cols - 1}, panel);
      EXPECT_TRUE(results->rect().contains(cells));
      EXPECT_FALSE(covered.intersects(cells));
    }
  }
}

TEST_F(EquationTab, HoveringAnOutputLightsExpectedAndReadInputs) {
  clickMenuItem("Break it", "The call assumes column-major");
  const QPointF point = findView("Results")->getElementRect({0, 1, 3}, 1).center();
  QMouseEvent moveEvent(QEvent::MouseMove, point, point, Qt::NoButton, {}, {});
  QApplication::sendEvent(findView("Results"), &moveEvent);
  EXPECT_EQ(findCellsWithColor("A values", getTheme().expected), "...;###;");
  EXPECT_EQ(findCellsWithColor("A values", getTheme().read), ".#.;#.#;");
  EXPECT_EQ(findCellsWithColor("A as read", getTheme().read), "...;###;");
  EXPECT_EQ(formatValues("A as read"), "1 3 5;2 4 6;");
}

TEST_F(EquationTab, SliderRewrapsTheSameBytesBeforeTheEngineRespondsAndUndoesAsOneStep) {
  auto* slider = findWidget<QSlider>("ldb slider");
  const ConstHostBufferPtr bytes = findView("A as read")->getContent().values.bytes;
  slider->setSliderDown(true);
  slider->setSliderPosition(2);
  EXPECT_EQ(formatValues("A as read"), "1 2 3;3 4 5;");
  slider->setSliderPosition(4);
  EXPECT_EQ(formatValues("A as read"), "1 2 3;5 6 nan;");
  EXPECT_EQ(findView("A as read")->getContent().values.bytes, bytes);
  slider->setSliderDown(false);
  waitUntilIdle();
  EXPECT_EQ(getVerdict(), Verdict::undefined);
  EXPECT_EQ(findWidget<Field>("ldb")->text(), "4");
  pressKey(Qt::CTRL | Qt::Key_Z);
  EXPECT_EQ(document.getCase(), makeDefaultCase());
  EXPECT_EQ(slider->value(), 3);
}

TEST_F(EquationTab, CallIsReachedAndChangedFromTheKeyboard) {
  int tabCount = 0;
  for (; tabCount < 40 && window.focusWidget()->accessibleName() != "transa toggle"; ++tabCount) pressKey(Qt::Key_Tab);
  EXPECT_LE(tabCount, 3);
  pressKey(Qt::Key_Space);
  EXPECT_EQ(document.getCase().arguments.at(Param::transa), "CUBLAS_OP_T");
  pressKey(Qt::Key_Space);
  pressKey(Qt::Key_Tab);
  pressKey(Qt::Key_Left);
  EXPECT_THAT(getBannerText(), HasSubstr("lda"));
  pressKey(Qt::Key_Right);
  EXPECT_EQ(document.getCase(), makeDefaultCase());

  pressKey(Qt::Key_F3);
  EXPECT_FALSE(isWidgetVisible("transa"));
  pressKey(Qt::SHIFT | Qt::Key_F6);
  EXPECT_EQ(window.focusWidget(), findWidget("transa"));
}

TEST_F(EquationTab, UnlockedCallFollowsTheOrderAndHighlightsItsChanges) {
  EXPECT_THAT(getLabelText(), HasSubstr("Cᵀ = BᵀAᵀ"));
  clickWidget("Column-major");
  EXPECT_EQ(getVerdict(), Verdict::match);
  EXPECT_THAT(getLabelText(), Not(HasSubstr("Cᵀ")));
  for (const char* argument : {"m", "n", "A", "B", "lda", "ldc"})
    EXPECT_EQ(getColorRole(findWidget(argument)), ColorRole::accent) << argument;
  for (const char* argument : {"transa", "k", "ldb", "C"})
    EXPECT_EQ(getColorRole(findWidget(argument)), ColorRole::normal) << argument;
  EXPECT_THAT(findWidget<QLabel>("The call as C")->text().toStdString(), HasSubstr(">A</b>"));
}

TEST_F(EquationTab, LockedCallStaysWhileTheStorageChanges) {
  const std::string code = session.getResolvedCase()->program.code;
  clickWidget("Lock call");
  clickWidget("Column-major");
  EXPECT_EQ(session.getResolvedCase()->program.code, code);
  EXPECT_EQ(getVerdict(), Verdict::mismatch);
  EXPECT_EQ(formatValues("A as read"), "1 4 2;5 3 6;");
  clickWidget("Lock call");
  EXPECT_EQ(getVerdict(), Verdict::match);
  pressKey(Qt::CTRL | Qt::Key_Z);
  EXPECT_TRUE(findWidget<QCheckBox>("Lock call")->isChecked());
}

TEST_F(EquationTab, ValuesAreEditedInPlaceAsInASpreadsheet) {
  clickElement("B values", {0, 0, 1});
  typeKeys("20\t30\n60");
  pressKey(Qt::Key_Left);
  typeKeys("50\n");
  EXPECT_EQ(formatValues("B values"), "1 20 30 4;50 60 7 8;9 10 11 12;");
  EXPECT_EQ(session.getOutcome()->outputs[0].reference.at({}), 1.0 + 2 * 50 + 3 * 9);
  EXPECT_FALSE(isWidgetVisible("Element value"));
}

TEST_F(EquationTab, TransposedOperandIsEditedAsItIsDisplayed) {
  selectItem("expected transa", "Aᵀ");
  EXPECT_EQ(formatValues("A values"), "1 3 5;2 4 6;");
  clickElement("A values", {0, 0, 2});
  typeKeys("50\n");
  QApplication::clipboard()->setText("20\t40\n");
  clickElement("A values", {0, 1, 0});
  pressKey(Qt::CTRL | Qt::Key_V);
  EXPECT_EQ(formatValues("A values"), "1 3 50;20 40 6;");
  EXPECT_EQ(session.getOutcome()->inputs[0].at({0, 2, 0}), 50.0);
}

TEST_F(EquationTab, FailingBatchSelectsAMismatchUntilTheUserChooses) {
  selectItem("Operation", "gemmStridedBatched ");
  clickMenuItem("Break it", "strideA is in bytes");
  EXPECT_GT(session.getSelectedElement().element.batchIndex, 0);
  EXPECT_THAT(getLabelText(), HasSubstr("misread"));
  findView("Results")->setFocus();
  for (int i = 0; i < 2; ++i) pressKey(Qt::Key_BracketLeft);
  clickWidget("New data");
  EXPECT_EQ(session.getSelectedElement().element.batchIndex, 0);
  EXPECT_THAT(getLabelText(), Not(HasSubstr("misread")));
}

TEST_F(EquationTab, ScalarResultOfALongVectorShowsItsValue) {
  selectItem("Operation", "asum ");
  typeText("size n", "500");
  EXPECT_TRUE(findView("Results")->getViewport().areShortNumbersVisible());
}

TEST_F(EquationTab, PointingAtALinePlotFocusesItsElement) {
  selectItem("Operation", "axpy ");
  MatrixView* results = findView("Results");
  const QRect cell = results->getElementRect({0, 1, 0});
  std::vector<Index> rows;
  for (int x = cell.right() + 2; x < results->getElementRect({}, 2).left() - 20; ++x) {
    QTest::mouseClick(results, Qt::LeftButton, {}, {x, cell.center().y()});
    if (const Index row = session.getSelectedElement().element.row; rows.empty() || row != rows.back())
      rows.push_back(row);
  }
  EXPECT_THAT(rows, testing::ElementsAre(0, 1, 2, 3));
}

TEST_F(EquationTab, ImageFileBecomesTheResultAndAnyOtherFileIsRefused) {
  const QTemporaryDir directory;
  QImage image(2, 1, QImage::Format_RGB32);
  image.setPixel(0, 0, qRgb(0, 0, 0));
  image.setPixel(1, 0, qRgb(255, 255, 255));
  ASSERT_TRUE(image.save(directory.filePath("image.png")));
  chooseFile(directory.filePath("image.png"));
  clickMenuItem("Picture", "An image file");
  EXPECT_EQ(getVerdict(), Verdict::match);
  const Matrix& result = session.getOutcome()->outputs[0].result;
  EXPECT_EQ(result.at({0, 200, 10}), 100.0);
  EXPECT_EQ(result.at({0, 10, 240}), 0.0);

  const Case before = document.getCase();
  ASSERT_TRUE(QFile(directory.filePath("empty.png")).open(QIODevice::WriteOnly));
  chooseFile(directory.filePath("empty.png"));
  clickMenuItem("Picture", "An image file");
  EXPECT_THAT(findWidget<Banner>("Notice")->getMessage().toStdString(), HasSubstr("cannot be read as an image"));
  EXPECT_EQ(document.getCase(), before);
}

TEST_F(EquationTab, CauseIsNotMarkedUntilReveal) {
  pressKey(Qt::CTRL | Qt::SHIFT | Qt::Key_H);
  clickMenuItem("Break it", "lda is off by one");
  EXPECT_THAT(getLabelText(), Not(testing::AnyOf(HasSubstr("misread"), HasSubstr("expected n"))));
  clickWidget("Reveal");
  EXPECT_THAT(getLabelText(), testing::AllOf(HasSubstr("misread"), HasSubstr("expected n")));
}

TEST_F(EquationTab, NewDataChangesTheOpeningCase) {
  clickWidget("New data");
  EXPECT_NE(formatValues("A values"), "1 2 3;4 5 6;");
  EXPECT_EQ(getVerdict(), Verdict::match);
}

}  // namespace
}  // namespace blascope

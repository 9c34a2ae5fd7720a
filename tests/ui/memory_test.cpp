#include <fmt/core.h>

#include <QApplication>
#include <QMouseEvent>
#include <QSpinBox>
#include <set>

#include "engine/model/case/case_file.h"
#include "tests/ui/window_test.h"
#include "ui/core/element_colors.h"
#include "ui/panes/inspector/element_inspector.h"
#include "ui/panes/memory/buffer_card.h"
#include "ui/panes/memory/memory_legend.h"
#include "ui/widgets/matrix/matrix_view.h"
#include "ui/window/gallery.h"

namespace blascope {
namespace {

using testing::HasSubstr;

class MemoryTab : public WindowTest {
 protected:
  void openCaseInTab(const Case& source, const QString& tab = "Memory") {
    document.reset(source);
    waitUntilIdle();
    window.showTab(tab);
    QApplication::processEvents();
  }
  void openCaseInTab(const char* name, const QString& tab = "Memory") { openCaseInTab(loadGalleryCase(name), tab); }
  void openKernelCase(const std::string& name) {
    openCaseInTab(readCase("resources/kernel-gallery/" + name + ".toml"));
    waitUntilIdle();
  }
  /// Opens C = A*B on row-major 3×3 matrices. `arguments` run from transa to ldb.
  void openSquareProduct(const char* arguments, const char* type = "f32", const char* routine = "Sgemm") {
    std::string text = fmt::format("format = 1\nmean = 'C = A*B'\ncode = 'cublas{}(h, {}, 0, C, 3);'\n[operands]\n",
                                   routine, arguments);
    for (const char* name : {"A", "B", "C"})
      text += fmt::format("{} = {{ type = '{}', shape = [3, 3], order = 'row'{} }}\n", name, type,
                          *name == 'C' ? "" : ", fill = 'random'");
    openCaseInTab(parseCase(text));
  }
  /// Returns the marks on the cards of A, B and C: + for a tick, x for a cross, and . for neither.
  std::string formatCardMarks() const {
    std::string marks;
    for (const char* name : {"A", "B", "C"})
      marks += getCaptions(name).contains("✓") ? '+' : getCaptions(name).contains("✗") ? 'x' : '.';
    return marks;
  }

  BufferCard& findCard(const QString& operand) const { return *findWidget<BufferCard>("Memory of " + operand); }
  std::string getCaptions(const QString& operand) const {
    return findCard(operand).accessibleDescription().toStdString();
  }
  std::string getInspectorText() const {
    return findWidget<ElementInspector>("Element inspector")->getText().toStdString();
  }
  std::string getHoverText() const { return findWidget("Memory legend")->accessibleDescription().toStdString(); }

  static void hoverOver(QWidget& widget, QPointF point) {
    QMouseEvent moveEvent(QEvent::MouseMove, point, widget.mapToGlobal(point), Qt::NoButton, Qt::NoButton,
                          Qt::NoModifier);
    QApplication::sendEvent(&widget, &moveEvent);
  }
  /// Samples a pixel beside the number and inside the markers.
  static QColor sampleColor(QWidget& widget, const QRectF& cell) {
    return widget.grab().toImage().pixelColor(QPointF(cell.left() + 5, cell.center().y()).toPoint());
  }
  /// Returns a letter for each element of a strip: m if its bar marks an expected read, r an actual read, b both.
  std::string formatAccessBars(const QString& operand) const {
    StripView& view = findCard(operand).getStripView();
    const QImage image = view.grab().toImage();
    std::string bars;
    for (Index element = view.getStrip().getVisibleRange().begin; element < view.getStrip().getVisibleRange().end;
         ++element) {
      const QRectF rect = view.getStrip().getElementRect(element);
      const bool isExpected = image.pixelColor(rect.center().x(), rect.top() - 4) == getTheme().expected;
      const bool isRead = image.pixelColor(rect.center().x(), rect.bottom() + 3) == getTheme().read;
      bars += ".mrb"[(isExpected ? 1 : 0) + (isRead ? 2 : 0)];
    }
    return bars;
  }
};

TEST_F(MemoryTab, InspectorShowsElementHoveredInResults) {
  openCaseInTab("1-rows-and-columns/gemm-row-major", "Results");
  EXPECT_THAT(
      getInspectorText(),
      testing::StartsWith("C[0,0] expected 1·1 + 2·5 + 3·9 = 38\nactual 1·1 + 3·2 + 5·3 = 22 absolute tolerance "));
  auto* results = findWidget<MatrixView>("Results");
  hoverOver(*results, results->getElementRect({0, 1, 3}).center());
  EXPECT_THAT(getInspectorText(), HasSubstr("C[1,3] expected 4·4 + 5·8 + 6·12 = 128\nactual 2·10 + 4·11 + 6·12 = 136"));
}

TEST_F(MemoryTab, HoveringOutputElementHighlightsExpectedAndActualReads) {
  openCaseInTab("1-rows-and-columns/gemm-row-major");
  EXPECT_EQ(formatAccessBars("A"), "bmb.r.");
  LayoutGrid& output = findCard("C").getStoredGrid();
  hoverOver(output, output.getElementRect({0, 1, 3}).center());
  EXPECT_EQ(formatAccessBars("A"), ".r.bmb");
  EXPECT_EQ(formatAccessBars("B"), "...m...m.rrb");
  EXPECT_EQ(getHoverText(), "C[1,3] = 136, at element 7 (byte 28). The call writes it as its C[1,3].");
}

TEST_F(MemoryTab, TypingALeadingDimensionRewrapsTheSameBytes) {
  openCaseInTab("2-sizes-and-strides/pitch-ignored");
  EXPECT_THAT(getCaptions("A"), HasSubstr("reads 4 elements of padding"));
  LayoutGrid& storedGrid = findCard("A").getStoredGrid();
  LayoutGrid& accessedGrid = findCard("A").getReadGrid();
  const QColor color = sampleColor(storedGrid, storedGrid.getElementRect({0, 0, 1}));
  EXPECT_EQ(sampleColor(accessedGrid, accessedGrid.getElementRect({0, 2, 1})), color);

  typeText("lda", "5");
  EXPECT_THAT(getCaptions("A"), HasSubstr("✓ the A you stored"));
  EXPECT_TRUE(QTest::qWaitFor([&] { return !accessedGrid.isAnimating(); }));
  EXPECT_EQ(sampleColor(accessedGrid, accessedGrid.getElementRect({0, 0, 1})), color);
  EXPECT_NE(sampleColor(accessedGrid, accessedGrid.getElementRect({0, 2, 1})), color);
}

TEST_F(MemoryTab, StepsThroughTermsOfElement) {
  openCaseInTab("1-rows-and-columns/gemm-row-major");
  clickWidget("Next term");
  clickWidget("Next term");
  EXPECT_EQ(getInspectorText(),
            "C[0,0] expected A[0,1]·B[1,0] = 2·5 sum so far 11\nactual A[0,2]·B[0,1] = 3·2 sum so far 7");
  EXPECT_EQ(formatAccessBars("A"), ".mr...");
  clickWidget("Play");
  EXPECT_THAT(getInspectorText(), HasSubstr("sum so far 22"));
  EXPECT_TRUE(QTest::qWaitFor([&] { return getInspectorText().contains("= 38"); }));
}

TEST_F(MemoryTab, SelectsLoopStep) {
  openCaseInTab("2-sizes-and-strides/scal-once-per-element");
  auto* stepSpinBox = findWidget<QSpinBox>("Step");
  EXPECT_EQ(stepSpinBox->value(), 2) << "the first step that leaves the buffer";
  QTest::keyClick(stepSpinBox, Qt::Key_Up);
  EXPECT_THAT(getLabelText(), HasSubstr("cublasSscal: 8, 2, x + 2, 1"));
  EXPECT_THAT(getCaptions("x"), HasSubstr("goes 8 bytes past the end"));
}

TEST_F(MemoryTab, ShowsWhatARejectedCallWouldRead) {
  openCaseInTab("1-rows-and-columns/row-sums-m-n-swapped");
  EXPECT_TRUE(isWidgetVisible("As the call would read it"));
  EXPECT_THAT(getCaptions("A"), HasSubstr("5×10 row-major, lda 5"));
  EXPECT_THAT(getInspectorText(), HasSubstr("but cuBLAS rejects the call"));
}

TEST_F(MemoryTab, TracksSelectedBatchIndex) {
  openCaseInTab("6-batches/right-pointer-arrays");
  QTest::keyClick(findWidget<QSpinBox>("Batch index"), Qt::Key_Up);
  EXPECT_EQ(formatAccessBars("A"), "......b.b.b.");
  EXPECT_THAT(getInspectorText(), HasSubstr("C[1,0,0]"));
}

TEST_F(MemoryTab, ExplainsSumThatDiffersFromStoredValue) {
  openCaseInTab("6-batches/outputs-overlap");
  EXPECT_THAT(getInspectorText(), HasSubstr(", but other sums also write this address"));
  openCaseInTab("4-scalars-and-types/sgemm-on-doubles");
  EXPECT_THAT(getInspectorText(), HasSubstr(", stored as f32. As f64, the element's bytes are"));
}

TEST_F(MemoryTab, MarksTheSelectedFinding) {
  openCaseInTab("3-allocations-and-copies/row-sums-x-too-short");
  window.setDetailsVisible(true);
  QApplication::processEvents();
  clickWidget("Finding: overrun");
  EXPECT_FALSE(findCard("x").getHighlights().finding.intersect({16, 32}).empty());
  EXPECT_TRUE(findCard("A").getHighlights().finding.empty());
}

TEST_F(MemoryTab, ZoomsFromLargeBufferToFirstInvalidByte) {
  Case source = loadGalleryCase("3-allocations-and-copies/right-dgmm-elementwise");
  source.setSize("n", "1000000");
  source.findOperand("x")->allocBytes = "4 * n - 4";
  openCaseInTab(source);
  StripView& view = findCard("x").getStripView();
  EXPECT_FALSE(view.getStrip().areNumbersVisible());
  clickWidget("First invalid access");
  EXPECT_TRUE(view.getStrip().areNumbersVisible());
  hoverOver(view, view.getStrip().getElementRect(999'999).center());
  EXPECT_THAT(getHoverText(), HasSubstr("out of bounds, at element 999,999"));
  clickWidget("Fit");
  EXPECT_EQ(view.getStrip().getVisibleRange(), (Range{0, 1'000'000}));
}

TEST_F(MemoryTab, ArrowKeysSelectOutputElement) {
  openCaseInTab("1-rows-and-columns/gemm-row-major");
  LayoutGrid& output = findCard("C").getStoredGrid();
  QTest::mouseClick(&output, Qt::LeftButton, {}, output.getElementRect({0, 0, 1}).center().toPoint());
  QTest::keyClick(&output, Qt::Key_Down);
  EXPECT_EQ(session.getSelectedElement().element, (ElementIndex{0, 1, 1}));
}

TEST_F(MemoryTab, FlagsOnlyTheMisreadOperandOfASquareProduct) {
  openSquareProduct("CUBLAS_OP_N, CUBLAS_OP_N, 3, 3, 3, 1, B, 3, A, 3");
  EXPECT_EQ(formatCardMarks(), "+++");
  openSquareProduct("CUBLAS_OP_T, CUBLAS_OP_N, 3, 3, 3, 1, B, 3, A, 3");
  EXPECT_EQ(formatCardMarks(), "+x+");
  openSquareProduct("CUBLAS_OP_N, CUBLAS_OP_T, 3, 3, 3, 1, B, 3, A, 3");
  EXPECT_EQ(formatCardMarks(), "x++");
  openSquareProduct("CUBLAS_OP_T, CUBLAS_OP_T, 3, 3, 3, 1, A, 3, B, 3");
  EXPECT_EQ(formatCardMarks(), "++x") << "only the result is transposed";
  openSquareProduct("CUBLAS_OP_N, CUBLAS_OP_N, 3, 3, 3, 2, B, 3, A, 3");
  EXPECT_EQ(formatCardMarks(), "+++") << "only alpha is incorrect";
  openSquareProduct("CUBLAS_OP_N, CUBLAS_OP_N, 3, 3, 3, 1, A, 3, B, 3");
  EXPECT_EQ(formatCardMarks(), "...") << "no single operand explains B·A";
}

TEST_F(MemoryTab, FlagsAMissingConjugation) {
  openCaseInTab("4-scalars-and-types/dotu-for-dotc");
  EXPECT_THAT(getCaptions("x"), HasSubstr("✗ the opposite conjugation of x"));
  EXPECT_THAT(getCaptions("y"), HasSubstr("✓"));
}

TEST_F(MemoryTab, StripsShowEveryNumberWhateverItsSign) {
  for (const int width : {1000, 1200, 1366, 1920})
    for (const bool isComplexCase : {false, true}) {
      window.resize(width, 768);
      openSquareProduct("CUBLAS_OP_N, CUBLAS_OP_N, 3, 3, 3, 1, B, 3, A, 3", isComplexCase ? "cf32" : "f32",
                        isComplexCase ? "Cgemm" : "Sgemm");
      StripView& view = findCard("A").getStripView();
      const QImage image = view.grab().toImage();
      ASSERT_TRUE(view.getStrip().areNumbersVisible() || isComplexCase);
      for (Index element = 0; element < 9 && view.getStrip().areNumbersVisible(); ++element) {
        const QRect rect = view.getStrip().getElementRect(element).toRect().adjusted(1, 1, -2, -1);
        std::set<int> textRows;
        for (int y = rect.top(); y <= rect.bottom(); ++y)
          for (int x = rect.left(); x <= rect.right(); ++x)
            if (image.pixel(x, y) != image.pixel(rect.topLeft())) textRows.insert(y);
        EXPECT_GE(textRows.size(), 5) << "element " << element << " at width " << width;  // An ellipsis is lower.
      }
    }
}

TEST_F(MemoryTab, OutOfBoundsReadHasOneNameInEveryView) {
  openCaseInTab("3-allocations-and-copies/row-sums-x-too-short");
  EXPECT_EQ(getStateName(toDisplayState(session.getOutcome()->outputs[0].statuses.at({})).value()),
            "out-of-bounds read");
  EXPECT_THAT(getInspectorText(), HasSubstr("= out-of-bounds read"));
  LayoutGrid& output = findCard("y").getStoredGrid();
  hoverOver(output, output.getElementRect({}).center());
  EXPECT_THAT(getHoverText(), HasSubstr("y[0]: out-of-bounds read"));

  openCaseInTab("3-allocations-and-copies/beta-on-unset-output");
  EXPECT_THAT(getInspectorText(), HasSubstr("= uninitialized"));
}

TEST_F(MemoryTab, LegendWrapsInsteadOfClipping) {
  openCaseInTab("2-sizes-and-strides/pitch-ignored");
  const auto* legend = findWidget<MemoryLegend>("Memory legend");
  EXPECT_GT(legend->heightForWidth(300), legend->heightForWidth(3000));
  window.resize(1200, 768);
  waitUntilIdle();
  EXPECT_GE(legend->height(), legend->heightForWidth(legend->width()));
}

TEST_F(MemoryTab, ShowsTheInputsThatFedAKernelsElement) {
  openKernelCase("wrong-row-stride");
  EXPECT_THAT(getInspectorText(),
              testing::ContainsRegex("expected .* B.0,0. B.1,0. .*\nactual .* B.0,0. B.0,5. .*line 6"));
  EXPECT_THAT(getInspectorText(), HasSubstr("B: 2 of 5 reads unexpected. Stored on line 7 by thread (0,0)"));
  EXPECT_EQ(formatAccessBars("B").substr(0, 31), "b....r....b....r....b.........m");
  EXPECT_EQ(formatCardMarks(), "+x+");
  clickWidget("Next term");
  clickWidget("Next term");
  EXPECT_THAT(getInspectorText(),
              testing::StartsWith("C[0,0] expected A[0,1] B[1,0]\nactual A[0,1] line 6 B[0,5] line 6"));
}

TEST_F(MemoryTab, FollowsAKernelsInputThroughSharedMemory) {
  openKernelCase("right-transpose-2-tiled");
  session.selectElement({0, {0, 70, 33}});
  waitUntilIdle();
  EXPECT_THAT(
      getInspectorText(),
      testing::ContainsRegex("actual [0-9]+ from A.33,70. line 5\nStored on line 8 by thread .1,6. of block .2,1."));
  EXPECT_THAT(getCaptions("A"), HasSubstr("✓ B[70,33]: 1 read, as expected"));
}

TEST_F(MemoryTab, FlagsEveryKernelInputThatIsNotCopied) {
  Case source = readCase("resources/kernel-gallery/right-thread-per-cell.toml");
  for (const char* name : {"A", "B"}) source.findOperand(name)->uploadBytes = "8";
  openCaseInTab(source);
  waitUntilIdle();
  EXPECT_THAT(formatCardMarks(), testing::StartsWith("xx"));
}

TEST_F(MemoryTab, DoesNotShowTheOutputOfAnAbortedLaunchAsWritten) {
  Case source = readCase("resources/kernel-gallery/right-transpose-1-naive.toml");
  source.kernel.insert(source.kernel.find("for (int row"), "assert(col != 40); ");
  openCaseInTab(source);
  waitUntilIdle();
  EXPECT_FALSE(findCard("B").getMap()->getElement(4 * 64 * 40, ElementType::f32).isWritten);
}

TEST_F(MemoryTab, ShowsAKernelsOutOfBoundsAccess) {
  openKernelCase("store-outside-guard");
  EXPECT_THAT(getCaptions("C"), HasSubstr("line 7: data race; out-of-bounds write"));
  const AddressStrip& strip = findCard("C").getStripView().getStrip();
  EXPECT_GT(strip.getVisibleRange().end * 4, strip.getMap().getOperand().allocBytes);
  EXPECT_TRUE(isWidgetVisible("First invalid access"));
}

TEST_F(MemoryTab, PaintsEveryCaseOfTheGallery) {
  for (const GalleryGroup& group : listGalleryGroups())
    for (const QString& name : group.mistakes + group.idioms) {
      SCOPED_TRACE(name.toStdString());
      openCaseInTab(loadGalleryCase(name));
      window.grab();
      for (const QWidget* widget : window.findChildren<QWidget*>())
        if (dynamic_cast<const BufferCard*>(widget) && group.idioms.contains(name)) {
          EXPECT_FALSE(widget->accessibleDescription().contains("✗"));
        }
      const ResolvedOperand& first = session.getOutcome()->resolved->operands[0];
      EXPECT_THAT(getCaptions(QString::fromStdString(first.name)),
                  HasSubstr(std::string(blascope::getName(first.view.type))));
    }
}

}  // namespace
}  // namespace blascope

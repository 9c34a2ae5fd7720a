#include <QFile>
#include <set>

#include "engine/model/case/case_file.h"
#include "tests/ui/window_test.h"
#include "ui/widgets/error_viewer/error_histogram.h"
#include "ui/widgets/matrix/matrix_view.h"

namespace blascope {
namespace {

class ErrorViewerTest : public WindowTest {
 protected:
  void openGalleryCase(const QString& path) {
    QFile file(":/gallery/" + path + ".toml");
    ASSERT_TRUE(file.open(QIODevice::ReadOnly));
    document.reset(parseCase(file.readAll().toStdString()));
    waitUntilIdle();
  }

  const MatrixContent& getDifferenceContent() const {
    for (const MatrixView* view : window.findChildren<MatrixView*>())
      if (view->isVisible() && !view->getContent().panels.empty() &&
          view->getContent().panels.back().layer == MatrixContent::Layer::difference)
        return view->getContent();
    throw std::runtime_error("no difference panel is visible");
  }

  Heatmap renderDifference(QSize maxSize = {256, 256}) const {
    const MatrixContent& content = getDifferenceContent();
    return computeHeatmap(content, {0, 0, 0, content.getShape().rows, content.getShape().cols}, maxSize,
                          ElementColors());
  }

  std::size_t countDifferenceColors() const {
    const QImage image = renderDifference().images.back();
    const auto* pixels = reinterpret_cast<const QRgb*>(image.constBits());
    return std::set(pixels, pixels + image.sizeInBytes() / 4).size();
  }
};

TEST_F(ErrorViewerTest, ShowsTf32RoundingOnlyOnRequest) {
  openGalleryCase("7-rounding-and-testing/right-tf32");
  EXPECT_EQ(countDifferenceColors(), 1);
  EXPECT_FALSE(isWidgetVisible("Error histogram"));
  for (const char* metric : {"Absolute error", "Relative error", "Error in ULPs", "Error over tolerance"}) {
    selectItem("Error metric", metric);
    EXPECT_GT(countDifferenceColors(), 30) << metric;
    EXPECT_EQ(getDifferenceContent().panels.back().title, metric);
  }
  EXPECT_LT(getDifferenceContent().errors->getMaxError(), 1);
  selectItem("Error metric", "Mismatches only");
  EXPECT_EQ(countDifferenceColors(), 1);
  EXPECT_EQ(getDifferenceContent().panels.back().title, "Difference");
}

TEST_F(ErrorViewerTest, HandlesSelectTheColourRange) {
  openGalleryCase("7-rounding-and-testing/right-tf32");
  selectItem("Error metric", "Absolute error");
  const double maxError = getDifferenceContent().errors->getMaxError();
  auto* histogram = findWidget<ErrorHistogram>("Error histogram");
  const QPoint lower = histogram->getHandlePosition(0), upper = histogram->getHandlePosition(1);
  QTest::mousePress(histogram, Qt::LeftButton, {}, lower);
  QTest::mouseMove(histogram, lower + (upper - lower) * 0.9);
  QTest::mouseRelease(histogram, Qt::LeftButton);
  EXPECT_NEAR(getDifferenceContent().errorScale.low, 0.9 * maxError, maxError / 100);
  EXPECT_FALSE(renderDifference({16, 16}).isolatedMismatches.empty());

  QTest::keyClick(histogram, Qt::Key_Home);
  QTest::keyClick(histogram, Qt::Key_Down);
  EXPECT_EQ(getDifferenceContent().errorScale.low, 0);
  EXPECT_NEAR(getDifferenceContent().errorScale.high, 0.98 * maxError, maxError / 1000);

  clickWidget("Log scale");
  EXPECT_TRUE(getDifferenceContent().errorScale.isLogarithmic);
  clickWidget("Go to max");
  EXPECT_EQ(session.getSelectedElement().element, getDifferenceContent().errors->getMaxElement());
}

TEST_F(ErrorViewerTest, KeepsTheMetricAcrossCasesAndOffersComplexParts) {
  EXPECT_FALSE(isWidgetVisible("Complex part"));
  selectItem("Error metric", "Absolute error");
  openGalleryCase("4-scalars-and-types/dotu-for-dotc");
  const Comparison& output = session.getOutcome()->outputs[0];
  const Complex error = output.result.at({}) - output.reference.at({});
  EXPECT_DOUBLE_EQ(getDifferenceContent().errors->getMaxError(), std::abs(error));
  selectItem("Complex part", "Imaginary part");
  EXPECT_EQ(getDifferenceContent().part, ComplexPart::imaginary);
  EXPECT_DOUBLE_EQ(getDifferenceContent().errors->getMaxError(), std::abs(error.imag()));
}

}  // namespace
}  // namespace blascope

#include <QLabel>
#include <QTemporaryDir>
#include <fstream>

#include "engine/model/case/case_file.h"
#include "tests/ui/window_test.h"
#include "ui/core/theme.h"
#include "ui/window/gallery.h"
#include "ui/window/screenshot.h"
#include "ui/window/tour.h"
#include "ui/window/tour_steps.h"

namespace blascope {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* rowMajorCase = "1-rows-and-columns/gemm-row-major";

class Demo : public WindowTest {
 protected:
  void TearDown() override { setFontScale(1); }

  static MainWindow* findTourWindow() {
    for (QWidget* widget : QApplication::topLevelWidgets())
      if (widget->objectName() == "tour" && widget->isVisible()) return static_cast<MainWindow*>(widget);
    return nullptr;
  }

  void waitForTour() const {
    waitUntilIdle();
    MainWindow* tour = findTourWindow();
    if (!tour || !QTest::qWaitForWindowActive(tour)) throw std::runtime_error("no tour is shown: " + getLabelText());
    for (int iteration = 0; iteration < 3; ++iteration) {
      if (!QTest::qWaitFor([&] { return isIdle(*tour); }, 120'000)) throw std::runtime_error("the tour is busy");
      QApplication::processEvents();
    }
  }

  void pressInTour(Qt::Key key) const {
    QTest::keyClick(findTourWindow(), key);
    waitForTour();
  }

  static std::string getTourText() {
    QString text;
    for (const QLabel* label : findTourWindow()->findChildren<QLabel*>())
      if (label->isVisible()) text += label->text() + "\n";
    return text.toStdString();
  }

  static Verdict getTourVerdict() { return findTourWindow()->getSession().getOutcome()->verdict; }

  QString writeFile(const QString& name, const std::string& text) const {
    std::ofstream(directory.filePath(name).toStdString()) << text;
    return directory.filePath(name);
  }

  QTemporaryDir directory;
};

TEST_F(Demo, BuiltInTourFixesEachMistakeAndKeepsTheUsersCase) {
  document.edit("Reseed", [](Case& source) { source.seed = 7; });
  const Case edited = document.getCase();
  pressKey(Qt::Key_F9);
  waitForTour();
  EXPECT_GT(getFontScale(), 1);
  for (const TourStep& step : loadTourSteps({builtInTourPath})) {
    SCOPED_TRACE(step.caption);
    EXPECT_THAT(getTourText(), HasSubstr(step.caption));
    EXPECT_THAT(getTourText(), Not(HasSubstr("the tabs are")));
    if (step.appliesFix) {
      EXPECT_EQ(getTourVerdict(), Verdict::match);
      EXPECT_THAT(getTourText(), HasSubstr("<td>+"));
    } else if (step.file.starts_with(":/gallery")) {
      EXPECT_TRUE(isFault(getTourVerdict()));
    }
    pressInTour(Qt::Key_Right);
  }
  EXPECT_THAT(getTourText(), HasSubstr("faster than the CPU"));
  EXPECT_THAT(getTourText(), Not(HasSubstr("has changed")));
  QTest::keyClick(findTourWindow(), Qt::Key_Escape);
  EXPECT_FALSE(findTourWindow());
  EXPECT_TRUE(window.isVisible());
  EXPECT_EQ(getFontScale(), 1);
  EXPECT_TRUE(document.getCase() == edited);
  EXPECT_TRUE(document.getHistory().canUndo());
}

TEST_F(Demo, ToursAListOfSavedCases) {
  startTour(window,
            {writeFile("correct.toml", formatCase(makeDefaultCase())),
             writeFile("faulty.toml", formatCase(loadGalleryCase("5-triangles-and-bands/syrk-wrong-triangle")))});
  waitForTour();
  EXPECT_EQ(getTourVerdict(), Verdict::match);
  pressInTour(Qt::Key_Right);
  EXPECT_EQ(getTourVerdict(), Verdict::mismatch);
  EXPECT_THAT(getTourText(), HasSubstr(">CUBLAS_FILL_MODE_LOWER</b>"));
  pressInTour(Qt::Key_Right);
  EXPECT_EQ(getTourVerdict(), Verdict::match);
  EXPECT_THAT(getTourText(), HasSubstr(">CUBLAS_FILL_MODE_UPPER</b>"));
  pressInTour(Qt::Key_Left);
  EXPECT_EQ(getTourVerdict(), Verdict::mismatch);
}

TEST_F(Demo, TourImportsSourceCodeWithoutRunningIt) {
  const QString marker = directory.filePath("executed");
  writeFile("program.cu", "#include <cstdio>\n#include <cublas_v2.h>\nint main() {\n  fopen(\"" + marker.toStdString() +
                              "\", \"w\");\n  cublasHandle_t h;\n  cublasCreate(&h);\n  float *x, two = 2;\n"
                              "  cudaMalloc(&x, 32);\n  cublasSscal(h, 8, &two, x, 1);\n}\n");
  startTour(window, {writeFile("talk.tour", "format = 1\n[[step]]\nfile = 'program.cu'\ncaption = '<b>as typed'")});
  waitForTour();
  EXPECT_THAT(getTourText(), HasSubstr("cublasSscal"));
  EXPECT_THAT(getTourText(), HasSubstr("<b>as typed"));
  EXPECT_FALSE(QFile::exists(marker));
}

TEST_F(Demo, ReportsAnInvalidTour) {
  for (const auto& [text, message] : {std::pair{"format = 1", "needs at least one [[step]]"},
                                      {"[[step]]\nfile = 'a.toml'", "must start with format = 1"},
                                      {"format = 1\n[[step]]\ntab = 'Code'", "line 2: the step needs a file"},
                                      {"format = 1\n[[step]]\nfix = 1", "line 3: fix must be true or false"},
                                      {"format = 1\n[[step]]\nrun = 'a'", "a step has no key run"},
                                      {"format = 1\n[[step]]\nfile = 'a.toml'", "a.toml, which is not a file"},
                                      {"format = 1\n[[step]]\nfile = 'bad.tour'", "names another tour"}}) {
    startTour(window, {writeFile("bad.tour", text)});
    waitUntilIdle();
    EXPECT_THAT(getLabelText(), HasSubstr(message));
  }
}

TEST_F(Demo, HidesTheDiagnosisUntilReveal) {
  pressKey(Qt::CTRL | Qt::SHIFT | Qt::Key_H);
  EXPECT_FALSE(isWidgetVisible("Reveal"));
  window.setDetailsVisible(true);
  document.reset(loadGalleryCase(rowMajorCase));
  waitUntilIdle();
  EXPECT_EQ(getBannerText(), "C has a mismatch in 8 of 8 elements. Why?");
  EXPECT_THAT(getLabelText(), Not(HasSubstr(document.getCase().lesson)));
  EXPECT_FALSE(isWidgetVisible("Apply fix") || isWidgetVisible("Finding: order"));
  clickWidget("Reveal");
  EXPECT_THAT(getBannerText(), HasSubstr("row-major"));
  EXPECT_TRUE(isWidgetVisible("Apply fix") && isWidgetVisible("Finding: order"));

  document.edit("Reseed", [](Case& source) { source.seed = 7; });
  waitUntilIdle();
  EXPECT_THAT(getBannerText(), HasSubstr("Why?"));
  pressKey(Qt::CTRL | Qt::SHIFT | Qt::Key_R);
  EXPECT_THAT(getBannerText(), HasSubstr("row-major"));
}

TEST_F(Demo, NextRevealsBeforeItAdvances) {
  pressKey(Qt::CTRL | Qt::SHIFT | Qt::Key_H);
  startTour(window, {getGalleryPath(rowMajorCase)});
  waitForTour();
  EXPECT_THAT(getTourText(), HasSubstr("Find the mistake"));
  EXPECT_THAT(getTourText(), Not(HasSubstr("</b>")));
  pressInTour(Qt::Key_Right);
  EXPECT_THAT(getTourText(), HasSubstr(loadGalleryCase(rowMajorCase).title));
  EXPECT_EQ(getTourVerdict(), Verdict::mismatch);
}

TEST_F(Demo, ScalesTextAndFillsTheScreen) {
  const int defaultHeight = findWidget("Verdict")->fontMetrics().height();
  for (int press = 0; press < 2; ++press) pressKey(Qt::CTRL | Qt::Key_Equal);
  EXPECT_GT(findWidget("Verdict")->fontMetrics().height(), defaultHeight);
  pressKey(Qt::CTRL | Qt::Key_Minus);
  EXPECT_EQ(getFontScale(), 1.15);
  pressKey(Qt::CTRL | Qt::Key_0);
  EXPECT_EQ(findWidget("Verdict")->fontMetrics().height(), defaultHeight);
  pressKey(Qt::Key_F11);
  EXPECT_TRUE(window.isFullScreen());
  pressKey(Qt::Key_F11);
  EXPECT_FALSE(window.isFullScreen());
}

}  // namespace
}  // namespace blascope

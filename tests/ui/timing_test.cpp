#include <QTemporaryDir>

#include "engine/analysis/benchmark/bench.h"
#include "engine/analysis/benchmark/benchmark_result_file.h"
#include "engine/core/base/files.h"
#include "engine/model/case/case_file.h"
#include "tests/ui/window_test.h"
#include "ui/panes/timing/chart.h"
#include "ui/panes/timing/chart_annotations.h"
#include "ui/panes/timing/charts.h"
#include "ui/panes/timing/recordings.h"
#include "ui/panes/timing/timing_pane.h"

namespace blascope {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class TimingTab : public WindowTest {
 protected:
  void openTimingTab() {
    window.showTab("Timing");
    waitUntilIdle();
  }
  void runSweep(const QString& values) {
    typeText("Sweep values", values);
    clickWidget("Run sweep");
  }
  QStringList getCurveNames() const {
    QStringList names;
    for (const ChartModel::Curve& curve : findWidget<Chart>("Sweep chart")->getModel().curves) names << curve.name;
    return names;
  }
};

TEST_F(TimingTab, BuildsNothingUntilItIsShown) {
  for (const QWidget* widget : window.findChildren<QWidget*>()) EXPECT_EQ(dynamic_cast<const Chart*>(widget), nullptr);
}

TEST_F(TimingTab, WithoutGpuShowsRecordedBenchmarkAndItsDevice) {
  openTimingTab();
  EXPECT_THAT(getLabelText(), HasSubstr("Recorded earlier on NVIDIA"));
  EXPECT_THAT(getCurveNames(), ElementsAre("GPU", "GPU + pinned copies", "GPU + pageable copies", "CPU (OpenBLAS)"));
  EXPECT_THAT(getLabelText(), HasSubstr("the CPU model, which is not timed"));
  EXPECT_FALSE(isWidgetVisible("Last run"));
  clickWidget("Where the time goes");
  EXPECT_EQ(findWidget<Chart>("Sweep chart")->getModel().bars.size(), 10U);
}

TEST_F(TimingTab, NeverChartsTheCpuModelAsAGpu) {
  openTimingTab();
  runSweep("4,8");
  EXPECT_THAT(getCurveNames(), ElementsAre("CPU (OpenBLAS)"));
  EXPECT_THAT(getLabelText(), HasSubstr("no GPU was timed"));
  clickWidget("Roofline");
  EXPECT_THAT(getCurveNames(), ElementsAre());
}

TEST_F(TimingTab, AClickOnAPointOpensItsCaseAndCanBeUndone) {
  openTimingTab();
  runSweep("5,9");
  const Case before = document.getCase();
  const Chart* chart = findWidget<Chart>("Sweep chart");
  QTest::mouseClick(chart->findChild<QWidget*>(), Qt::LeftButton, {}, chart->getTargets().at(1).position.toPoint());
  waitUntilIdle();
  EXPECT_EQ(session.getResolvedCase()->sizes.at("k"), 9);
  EXPECT_THAT(getLabelText(), Not(HasSubstr("has changed")));
  document.getHistory().undo();
  EXPECT_TRUE(document.getCase() == before);
}

TEST_F(TimingTab, OpensAPointFromTheKeyboard) {
  openTimingTab();
  runSweep("5,9");
  findWidget("Sweep chart")->setFocus();
  for (const Qt::Key key : {Qt::Key_Right, Qt::Key_Right, Qt::Key_Return}) pressKey(key);
  EXPECT_EQ(session.getResolvedCase()->sizes.at("k"), 9);
}

TEST_F(TimingTab, MarksItsConclusionOnThePlot) {
  openTimingTab();
  EXPECT_THAT(getLabelText(), HasSubstr("× faster than the CPU"));
  const auto getPlotLabels = [&] {
    const auto& labels = findWidget<Chart>("Sweep chart")->getAnnotations().getLabels();
    std::vector<std::string> texts;
    for (const auto& label : labels) {
      texts.push_back(label.text.toStdString());
      for (const auto& other : labels) EXPECT_TRUE(&label == &other || !label.rect.intersects(other.rect));
    }
    return texts;
  };
  EXPECT_THAT(getPlotLabels(), testing::IsSupersetOf({HasSubstr("× faster"), HasSubstr("crossover: size ≈")}));
  clickWidget("Roofline");
  EXPECT_THAT(getPlotLabels(), testing::IsSupersetOf({"16", "8192"}));
  EXPECT_THAT(getLabelText(), HasSubstr("the measured f32 peak"));
}

TEST_F(TimingTab, SweepsACaseWithAFixedLd) {
  document.edit("Pad", [](Case& edited) { edited.findOperand("A")->ld = "5"; });
  openTimingTab();
  runSweep("16,32");
  EXPECT_EQ(findWidget<Chart>("Sweep chart")->getTargets().size(), 2U);
  EXPECT_THAT(getLabelText(), Not(HasSubstr("✗")));
}

TEST_F(TimingTab, ANewCaseDiscardsTheSweepAndItsError) {
  openTimingTab();
  const QString defaultValues = findWidget<QLineEdit>("Sweep values")->text();
  runSweep("ld=1");
  EXPECT_THAT(getLabelText(), HasSubstr("✗ At ld = 1"));
  pressKey(Qt::CTRL | Qt::Key_N);
  EXPECT_THAT(getLabelText(), Not(HasSubstr("✗")));
  EXPECT_THAT(getLabelText(), HasSubstr("An example"));
  EXPECT_EQ(findWidget<QLineEdit>("Sweep values")->text(), defaultValues);
}

TEST_F(TimingTab, OverlaysPinnedRuns) {
  openTimingTab();
  clickWidget("Pin");
  runSweep("4,8");
  EXPECT_EQ(getCurveNames().size(), 2);
  EXPECT_THAT(getCurveNames().back().toStdString(), HasSubstr("on NVIDIA"));
  clickWidget("Clear pins");
  EXPECT_EQ(getCurveNames().size(), 1);
}

TEST_F(TimingTab, ReportsInvalidSweep) {
  openTimingTab();
  runSweep("9:1");
  EXPECT_THAT(getLabelText(), HasSubstr("9:1 ends before it starts"));
}

TEST_F(TimingTab, ComparesPrecisionsWithErrorsButNoTimesOnTheCpuModel) {
  openTimingTab();
  clickWidget("Compare precisions");
  const std::string errorMapsText = findWidget("Error maps")->accessibleDescription().toStdString();
  EXPECT_THAT(errorMapsText, HasSubstr("f8e4m3: RMS"));
  EXPECT_THAT(errorMapsText, HasSubstr("f64-emulated: not emulated"));
  EXPECT_THAT(errorMapsText, Not(HasSubstr("FLOP")));
  EXPECT_EQ(getCurveNames().size(), 6);
}

TEST_F(TimingTab, EditMarksAttachedBenchmarkStale) {
  Case source = parseCase(loadBenchmarkResult("sgemm-sizes").caseText);
  source.recording = "sgemm-sizes";
  document.reset(parseCase(formatCase(source)));
  openTimingTab();
  EXPECT_THAT(getLabelText(), Not(HasSubstr("has changed")));
  document.edit("Pad", [](Case& edited) { edited.findOperand("A")->ld = "m + 1"; });
  waitUntilIdle();
  EXPECT_THAT(getLabelText(), HasSubstr("has changed"));
  document.getHistory().undo();
  waitUntilIdle();
  EXPECT_THAT(getLabelText(), Not(HasSubstr("has changed")));
}

TEST_F(TimingTab, ExportsEachFormat) {
  openTimingTab();
  const QTemporaryDir directory;
  const auto exportFile = [&](const QString& name) {
    chooseFile(directory.filePath(name));
    for (QAction* command : window.findChildren<QAction*>())
      if (command->text() == name.mid(2).toUpper() + "…") command->trigger();
    waitUntilIdle();
    return readFile(directory.filePath(name).toStdString(), 1 << 24);
  };
  EXPECT_THAT(exportFile("a.csv"), HasSubstr("NVIDIA"));
  EXPECT_TRUE(parseBenchmarkJson(exportFile("a.json")).device.isGpu);
  EXPECT_FALSE(QImage::fromData(QByteArray::fromStdString(exportFile("a.png"))).isNull());
}

TEST(TimingCharts, ARunOnAGpuShowsItsFourTimes) {
  QStringList texts;
  for (const ChartModel::Bar& bar :
       makeRunChart({.device = {.isGpu = true}, .times = {.reference = 1500, .device = {2, 0.25, 1}}}).bars)
    texts << bar.label + ' ' + bar.text;
  EXPECT_THAT(texts, ElementsAre("Upload 2 ms", "GPU compute 250 µs", "Download 1 ms", "CPU reference 1.5 s"));
}

TEST(BundledBenchmarks, AreGpuTimedValidAndLoadable) {
  ASSERT_FALSE(listBundledBenchmarks().isEmpty());
  for (const QString& name : listBundledBenchmarks()) {
    const BenchmarkResult benchmark = loadBenchmarkResult(name.toStdString());
    EXPECT_TRUE(benchmark.device.isGpu);
    for (const BenchmarkPoint& point : benchmark.points)
      EXPECT_TRUE(point.isTimed() && point.note.empty()) << name.toStdString();
    EXPECT_TRUE(isBenchmarkOfCase(benchmark, makePointCase(benchmark, 0))) << name.toStdString();
  }
}

}  // namespace
}  // namespace blascope

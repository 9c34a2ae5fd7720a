#include <QDir>
#include <QLineEdit>

#include "engine/analysis/benchmark/speed_comparison.h"
#include "engine/analysis/check/kernel_check_result.h"
#include "engine/core/base/files.h"
#include "engine/model/case/case_file.h"
#include "tests/ui/window_test.h"
#include "ui/panes/kernel/kernel_gallery.h"
#include "ui/panes/timing/chart.h"
#include "ui/widgets/code_editor.h"

namespace blascope {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class Kernels : public WindowTest {
 protected:
  static QString getGalleryPath(const QString& name) { return "resources/kernel-gallery/" + name; }
  void openKernelCase(const QString& name) {
    document.reset(readCase(getGalleryPath(name).toStdString()));
    waitUntilIdle();
  }
};

TEST_F(Kernels, GalleryKernelsRunOnTheSimulator) {
  const QStringList names = QDir(getGalleryPath("")).entryList({"*.toml"});
  ASSERT_FALSE(names.isEmpty());
  for (const QString& name : names) {
    SCOPED_TRACE(name.toStdString());
    openKernelCase(name);
    EXPECT_EQ(getVerdict() == Verdict::match, name.startsWith("right-"));
    EXPECT_EQ(session.getOutcome()->getResultLabel(), "CPU model");
  }
}

TEST_F(Kernels, ElementwiseOperationUsesKernel) {
  selectItem("Operation", "elementwise");
  EXPECT_EQ(document.getCase().mean, "z = x .* y");
  EXPECT_THAT(getBannerText(), StartsWith("All"));
  selectItem("Operation", "axpy");
  EXPECT_EQ(document.getCase().kernel, "");
  EXPECT_EQ(getVerdict(), Verdict::match);
}

TEST_F(Kernels, RecordedBenchmarkIsShownAndBarsOpenCases) {
  openKernelCase("right-thread-per-cell.toml");
  window.showTab("Race");
  waitUntilIdle();
  EXPECT_THAT(getLabelText(), HasSubstr("were recorded earlier on NVIDIA"));
  EXPECT_FALSE(findWidget("Benchmark this kernel")->isEnabled());
  const auto* chart = findWidget<Chart>("Race chart");
  const std::vector<BenchmarkCandidate> candidates = getBuiltInCandidates();
  ASSERT_EQ(chart->getModel().bars.size(), candidates.size());
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    EXPECT_EQ(chart->getModel().bars[i].label.toStdString(), candidates[i].label);
    EXPECT_THAT(chart->getModel().bars[i].text.toStdString(), HasSubstr(" against "));
    EXPECT_THAT(chart->getModel().bars[i].tooltip.toStdString(), HasSubstr("cublas"));
  }
  QTest::mouseClick(chart->findChild<QWidget*>(), Qt::LeftButton, {}, chart->getTargets()[1].position.toPoint());
  EXPECT_EQ(document.getCase(), candidates[1].source);
}

TEST_F(Kernels, NewCaseResetsTheRaceTab) {
  session.selectDevice({.workerCommand = {getProgramDirectory() / "fake-worker"}});
  openKernelCase("right-thread-per-cell.toml");
  window.showTab("Race");
  waitUntilIdle();
  const auto* chart = findWidget<Chart>("Race chart");
  const auto* sizes = findWidget<QLineEdit>("Race sizes");
  const QString defaultSizes = sizes->text();
  typeText("Race sizes", "m=3,n=4,k=5");
  clickWidget("Benchmark this kernel");
  ASSERT_EQ(chart->getModel().bars.size(), getBuiltInCandidates().size() + 1) << getLabelText();

  pressKey(Qt::CTRL | Qt::Key_N);
  ASSERT_EQ(document.getCase().kernel, "");
  document.edit("Start from a kernel", readCase(getGalleryPath("right-thread-per-cell.toml").toStdString()));
  waitUntilIdle();
  window.showTab("Race");
  EXPECT_EQ(chart->getModel().bars.size(), getBuiltInCandidates().size());
  EXPECT_EQ(sizes->text(), defaultSizes);
}

TEST_F(Kernels, RaceLabelsFitANarrowWindow) {
  openKernelCase("right-thread-per-cell.toml");
  window.showTab("Race");
  window.resize(1200, 768);
  waitUntilIdle();
  const auto* chart = findWidget<Chart>("Race chart");
  for (const ChartModel::Bar& bar : chart->getModel().bars) {
    EXPECT_LT(chart->fontMetrics().horizontalAdvance(bar.text), chart->width() / 2);
    EXPECT_FALSE(bar.text.endsWith("…"));
  }
}

TEST_F(Kernels, ShowsBothWritersOfElementAndSourceLine) {
  openKernelCase("store-outside-guard.toml");
  window.showTab("Threads");
  waitUntilIdle();
  EXPECT_THAT(getLabelText(), testing::ContainsRegex("2 threads wrote C.[1-5],[01]., "));
  EXPECT_THAT(getLabelText(), HasSubstr("10 elements in a data race"));
  window.showTab("Code");
  EXPECT_EQ(findWidget<CodeEditor>("Kernel")->getErrorLine(), 7);
}

TEST_F(Kernels, EditingGridUpdatesLaunchAndVerdict) {
  openKernelCase("right-thread-per-cell.toml");
  window.showTab("Code");
  waitUntilIdle();
  typeText("Grid", "7");
  typeText("Shared bytes", "64");
  EXPECT_THAT(document.getCase().code, HasSubstr("<<<7, dim3(4, 4), 64>>>"));
  EXPECT_EQ(getVerdict(), Verdict::mismatch);
}

TEST_F(Kernels, KernelFromFileRunsOnTheSimulatorAtOnce) {
  document.open(getGalleryPath("right-atomic-sum.toml"));
  waitUntilIdle();
  EXPECT_EQ(getVerdict(), Verdict::match);
  EXPECT_TRUE(document.hasUntrustedKernel());
}

TEST_F(Kernels, KernelFromFileWaitsForRunOnAGpu) {
  session.selectDevice({.workerCommand = {getProgramDirectory() / "fake-worker"}});
  document.open(getGalleryPath("right-atomic-sum.toml"));
  waitUntilIdle();
  session.setLive(false);
  session.setLive(true);
  session.selectDevice(session.getDeviceChoice());
  document.edit("Retitle", [](Case& source) { source.title = "Mine"; });
  waitUntilIdle();
  EXPECT_EQ(session.getState(), Session::State::notRun);
  EXPECT_THAT(getBannerText(), HasSubstr("press Run if you trust it"));
  pressKey(Qt::Key_F5);
  EXPECT_EQ(getVerdict(), Verdict::consistent);  // The fake worker records no accesses.
}

TEST_F(WindowTest, KernelTabIsSelectedOnceKernelCaseLoads) {
  const auto* tabs = window.findChild<QTabWidget*>();
  window.showTab("Threads");
  EXPECT_EQ(tabs->tabText(tabs->currentIndex()), "Results");
  document.reset(readCase("resources/kernel-gallery/store-outside-guard.toml"));
  EXPECT_EQ(tabs->tabText(tabs->currentIndex()), "Threads");
}

}  // namespace
}  // namespace blascope

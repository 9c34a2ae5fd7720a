#include <QAbstractItemModelTester>
#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QTabBar>
#include <QTabWidget>
#include <QTemporaryDir>
#include <QTextBrowser>
#include <QTreeView>
#include <fstream>

#include "engine/core/base/files.h"
#include "tests/ui/window_test.h"
#include "ui/dialogs/import_commands.h"
#include "ui/timeline/source_view.h"
#include "ui/timeline/step_model.h"
#include "ui/widgets/matrix/matrix_view.h"

namespace blascope {
namespace {

using testing::Contains;
using testing::HasSubstr;

class TimelineTest : public WindowTest {
 protected:
  /// `body` starts on line 9. A is 2×3 and B is 3×4, both row-major, and C is uninitialized.
  QString writeProgram(const std::string& body) const {
    const QString path = directory.filePath("program.cu");
    writeFileAtomically(path.toStdString(), R"(#include <cublas_v2.h>
#include <cstdio>
#include <cstdlib>
__global__ void twice(const float* x, float* y, int n) { int i = threadIdx.x; if (i < n) y[i] = 2 * x[i]; }
int main(int argc, char** argv) {
  float values[12] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, result[8], one = 1, zero = 0, *d_A, *d_B, *d_C;
  cublasHandle_t h; cublasCreate(&h); cudaMalloc(&d_A, 24); cudaMalloc(&d_B, 48); cudaMalloc(&d_C, 32);
  cudaMemcpy(d_A, values, 24, cudaMemcpyHostToDevice); cudaMemcpy(d_B, values, 48, cudaMemcpyHostToDevice);
)" + body + "\n}\n");
    return path;
  }
  /// A statement that creates the marker file.
  std::string makeMarkerStatement() const { return "fclose(fopen(\"" + marker.toStdString() + "\", \"w\"));"; }

  void openFile(const QString& path) {
    chooseFile(path);
    pressKey(Qt::CTRL | Qt::Key_O);
    ASSERT_TRUE(QTest::qWaitForWindowActive(&window));
    waitUntilIdle();
  }
  void runProgram(const std::string& body) {
    openFile(writeProgram(body));
    clickWidget("Run as native code");
  }
  int runBlascope(const QStringList& arguments) const {
    return runCommand(QStringList{QString::fromStdString(getProgramDirectory() / "blascope")} + arguments,
                      directory.filePath("output"));
  }
  std::string readOutput() const {
    return readFile(directory.filePath("output").toStdString(), 1 << 20, FileRole::internal);
  }

  std::string getStepText() const { return findWidget<QTextBrowser>("Step details")->toPlainText().toStdString(); }
  const MatrixContent& getContent(const QString& name) const { return findWidget<MatrixView>(name)->getContent(); }
  void clickTab(int index) const {
    QTabBar* bar = findWidget<QTabWidget>("Details")->tabBar();
    QTest::mouseClick(bar, Qt::LeftButton, {}, bar->tabRect(index).center());
  }

  static constexpr auto rowMajorProduct =
      "cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, 4, 2, 3, &one, d_B, 4, d_A, 3, &zero, d_C, 4);\n"
      "cudaMemcpy(result, d_C, 32, cudaMemcpyDeviceToHost); printf(\"%g\\n\", result[0]);";
  QTemporaryDir directory;
  QString marker = directory.filePath("marker");
};

TEST_F(TimelineTest, StoredRunOpensOnItsFindingAndReturnsFromTheCase) {
  const QString path = directory.filePath("stored.capture");
  ASSERT_TRUE(QFile::copy(":/tours/running-sums.capture", path));
  openFile(path);
  EXPECT_FALSE(isWidgetVisible("Run as native code"));
  const QAbstractItemModelTester tester(findWidget<QTreeView>("Steps")->model(),
                                        QAbstractItemModelTester::FailureReportingMode::Fatal);
  EXPECT_THAT(getStepText(), HasSubstr("cublasSgemm at running-sums.cu:29"));
  EXPECT_THAT(getStepText(), HasSubstr("&one, ones, n, frame, n"));
  EXPECT_EQ(findWidget<SourceView>("Source")->getStepLine(), 29);
  EXPECT_THAT(findWidget<SourceView>("Source")->getFindingLines(), Contains(29));
  EXPECT_EQ(getContent("ones read").getShape(), (Shape{1, 16, 16}));

  pressKey(Qt::Key_Return);
  EXPECT_FALSE(isWidgetVisible("Steps"));
  EXPECT_EQ(getVerdict(), Verdict::mismatch);
  clickWidget("Apply fix");
  EXPECT_EQ(getVerdict(), Verdict::match);
  pressKey(Qt::CTRL | Qt::Key_B);
  EXPECT_TRUE(findWidget("Steps")->hasFocus());

  findWidget("Last writer of ones")->setFocus(Qt::TabFocusReason);
  pressKey(Qt::Key_Tab);
  pressKey(Qt::Key_Return);
  EXPECT_EQ(findWidget<SourceView>("Source")->getStepLine(), 18);
  EXPECT_TRUE(getContent("ones before").isNanUninitialized);
  EXPECT_FALSE(findWidget("Open unchecked")->isEnabled());
}

TEST_F(TimelineTest, OnlyTheRunButtonExecutesHostCode) {
  const QString path = writeProgram(makeMarkerStatement() + rowMajorProduct);
  openFile(path);
  EXPECT_THAT(getLabelText(), HasSubstr("executes the program's host code"));
  EXPECT_FALSE(findWidget<QCheckBox>("Watch")->isChecked());
  for (const QKeyCombination keys : {QKeyCombination(Qt::Key_Return), {Qt::Key_Space}, {Qt::Key_F5}}) pressKey(keys);
  writeProgram(makeMarkerStatement() + rowMajorProduct + "// edited");
  ASSERT_TRUE(
      QTest::qWaitFor([&] { return findWidget<SourceView>("Source")->toPlainText().contains("edited"); }, 60'000));
  importText(QString::fromStdString(readFile(path.toStdString(), 1 << 20)), window);
  waitUntilIdle();
  clickWidget("Check it");
  document.getHistory().setClean();
  EXPECT_EQ(runBlascope({path, "--screenshot", directory.filePath("source.png"), "--device", "cpu"}), 0);
  ASSERT_FALSE(QFile::exists(marker));

  window.activateWindow();
  ASSERT_TRUE(QTest::qWaitForWindowActive(&window));
  pressKey(Qt::CTRL | Qt::Key_B);
  clickWidget("Run as native code");
  ASSERT_TRUE(QFile::remove(marker));
  const QString storedPath = directory.filePath("stored.capture");
  chooseFile(storedPath);
  clickWidget("Save Run…");
  ASSERT_TRUE(tryImportFile(storedPath, window));
  waitUntilIdle();
  pressKey(Qt::CTRL | Qt::Key_R);
  clickWidget("Open unchecked");
  EXPECT_EQ(getVerdict(), Verdict::consistent);
  EXPECT_EQ(runBlascope({storedPath, "--screenshot", directory.filePath("run.png"), "--device", "cpu"}), 0);
  EXPECT_EQ(runBlascope({"capture", "--read", storedPath}), 0);
  EXPECT_THAT(readOutput(), HasSubstr("1. line 9, cublasSgemm"));
  const QString casePath = directory.filePath("call.toml");
  EXPECT_EQ(runBlascope({"capture", "--read", storedPath, "--call", "1", "--order", "row", "--mean", "d_C = d_A*d_B",
                         "--case", casePath}),
            0);
  EXPECT_EQ(runBlascope({"check", casePath, "--device", "cpu"}), 0) << readOutput();
  EXPECT_FALSE(QFile::exists(marker));
}

TEST_F(TimelineTest, ResultsAndCallsTakeAStatedFormula) {
  runProgram(rowMajorProduct);
  EXPECT_TRUE(getContent("d_C before").isNanUninitialized);
  EXPECT_EQ(getContent("d_C after").values.at({}), 38.0);
  EXPECT_EQ(getContent("d_C after").getShape(), (Shape{1, 4, 2}));
  selectItem("Display order", "row-major");
  EXPECT_EQ(getContent("d_C after").values.at({0, 1, 0}), 83.0);
  clickTab(2);
  EXPECT_EQ(findWidget<QPlainTextEdit>("Program output")->toPlainText(), "38\n");

  clickTab(1);
  selectItem("Result order", "row-major");
  EXPECT_EQ(findWidget<QLineEdit>("Result formula")->text(), "d_C = d_A*d_B");
  clickWidget("Check the result");
  EXPECT_THAT(getLabelText(), HasSubstr("device memory holds d_C = d_A*d_B, row-major"));
  typeText("Result formula", "d_C = 2*d_A*d_B");
  clickWidget("Check the result");
  EXPECT_THAT(getLabelText(), HasSubstr("Mismatch in 8 of 8"));
  EXPECT_THAT(getStepText(), HasSubstr("alpha"));

  EXPECT_FALSE(findWidget("Check this call")->isEnabled()) << "the order is never assumed";
  selectItem("Order", "row-major");
  clickWidget("Check this call");
  EXPECT_EQ(document.getCase().mean, "d_C = d_A*d_B");
  EXPECT_EQ(getVerdict(), Verdict::match);
  EXPECT_EQ(session.getOutcome()->outputs[0].reference.at({0, 1, 3}), 128.0);
}

TEST_F(TimelineTest, LaunchMatchesOnlyAStatedFormula) {
  runProgram("twice<<<1, 32>>>(d_B, d_C, 8); twice<<<1, 32>>>(d_C, d_A, 4);");
  clickWidget("Open unchecked");
  EXPECT_EQ(getVerdict(), Verdict::consistent);
  EXPECT_TRUE(document.hasUntrustedKernel());
  runProgram("float* d_y; cudaMalloc(&d_y, 24); twice<<<1, 32>>>(d_A, d_y, 6); twice<<<1, 32>>>(d_y, d_C, 2);");
  selectItem("Order", "row-major");
  findWidget<QComboBox>("Expected formula")->setEditText("d_y = 2*d_A");
  clickWidget("Check this launch");
  EXPECT_EQ(getVerdict(), Verdict::match);
  clickWidget("Back to the timeline");
  pressKey(Qt::Key_Down);
  EXPECT_THAT(getContent("d_C after").panels[0].title.toStdString(), HasSubstr("6 uninitialized"));
}

TEST_F(TimelineTest, CompileErrorIsShownAtItsLineAndWatchReruns) {
  std::ofstream(directory.filePath("sizes.h").toStdString()) << "const int count = 5;\n";
  runProgram("#include <sizes.h>\nprintf(\"%d %d %s\", count, FACTOR, argv[1]);");
  EXPECT_THAT(getLabelText(), HasSubstr("does not compile"));
  EXPECT_THAT(findWidget<SourceView>("Source")->getFindingLines(), Contains(9));
  typeText("Include directories", ".");
  typeText("Definitions", "FACTOR=7");
  typeText("Arguments", "\"two words\"");
  pressKey(Qt::CTRL | Qt::Key_R);
  ASSERT_TRUE(QTest::qWaitFor([&] { return findWidget("Save Run…")->isEnabled(); }, 120'000));
  clickTab(2);
  const auto* output = findWidget<QPlainTextEdit>("Program output");
  EXPECT_EQ(output->toPlainText(), "5 7 two words");
  clickWidget("Watch");
  writeFileAtomically(directory.filePath("sizes.h").toStdString(), "const int count = 6;\n");
  EXPECT_TRUE(QTest::qWaitFor([&] { return output->toPlainText() == "6 7 two words"; }, 120'000));
}

TEST_F(TimelineTest, CancelLeavesTheStepsSoFar) {
  openFile(writeProgram(makeMarkerStatement() + "for (volatile bool spins = true; spins;) {}"));
  QTest::mouseClick(findWidget("Run as native code"), Qt::LeftButton);
  ASSERT_TRUE(QTest::qWaitFor([&] { return QFile::exists(marker); }, 120'000));
  clickWidget("Cancel");
  EXPECT_THAT(getLabelText(), HasSubstr("No fault was found in the first 5 steps"));
}

TEST(StepTreeTest, FoldsNestedLoopsAndBoundsEachNodesChildren) {
  std::vector<StepTree::Step> steps{{0}};
  for (int iteration = 0; iteration < 50'000; ++iteration) steps.insert(steps.end(), {{1}, {2}, {2}, {2}, {2}});
  steps[123'457].priority = 1;
  const StepTree tree(steps);
  const std::vector<int>& topLevel = tree.getNode(StepTree::root).children;
  ASSERT_EQ(topLevel.size(), 2);
  const StepTree::Node& loop = tree.getNode(topLevel[1]);
  EXPECT_EQ(loop.number, 50'000);
  EXPECT_EQ(loop.children.size(), 50);
  EXPECT_EQ(loop.representative, 123'457);
  const StepTree::Node& innerLoop = tree.getNode(tree.getNode(tree.findNode(123'457)).parent);
  EXPECT_EQ(innerLoop.number, 4);
  EXPECT_EQ(tree.getNode(innerLoop.parent).number, 24'692);
}

}  // namespace
}  // namespace blascope

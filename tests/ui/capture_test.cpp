#include <QAbstractItemModelTester>
#include <QComboBox>
#include <QMenu>
#include <QPushButton>
#include <QTemporaryDir>
#include <QTextBrowser>
#include <QTreeView>

#include "engine/core/base/files.h"
#include "tests/ui/window_test.h"
#include "ui/dialogs/import_commands.h"
#include "ui/widgets/matrix/matrix_view.h"

namespace blascope {
namespace {

using testing::HasSubstr;

class CaptureAndDeviceTest : public WindowTest {
 protected:
  static QString getProgramDirectory() { return QString::fromStdString(blascope::getProgramDirectory()); }

  void openCapture(const QString& scenario) {
    const QString path = directory.filePath("run.capture");
    runCommand({getProgramDirectory() + "/blascope", "capture", "-o", path, "--",
                getProgramDirectory() + "/../mock/mock-program", scenario, "3"},
               directory.filePath("output"));
    ASSERT_TRUE(tryImportFile(path, window));
    waitUntilIdle();
  }

  void closeDialog(const QString& button) {
    clickWidget(button);
    window.activateWindow();
    ASSERT_TRUE(QTest::qWaitForWindowActive(&window));
  }

  void chooseDevice(const QString& text) {
    QMenu* menu = findWidget<QPushButton>("Device")->menu();
    emit menu->aboutToShow();
    for (QAction* action : menu->actions())
      if (action->text().remove('&').contains(text)) action->trigger();
    waitUntilIdle();
  }

  QTemporaryDir directory;
};

TEST_F(CaptureAndDeviceTest, CapturedCallOpensWithItsDataAndCanBeFixed) {
  openCapture("right");
  EXPECT_THAT(getLabelText(), HasSubstr("3 cuBLAS calls: all are consistent"));
  QAbstractItemModel* model = findWidget<QTreeView>("Steps")->model();
  const QAbstractItemModelTester tester(model, QAbstractItemModelTester::FailureReportingMode::Fatal);
  EXPECT_EQ(model->rowCount(), 3);
  EXPECT_EQ(findWidget<MatrixView>("C after")->getContent().values.at({}), 22.0);
  EXPECT_FALSE(findWidget("Check this call")->isEnabled()) << "the order is never assumed";
  selectItem("Order", "row-major");
  clickWidget("Check this call");
  EXPECT_EQ(getVerdict(), Verdict::mismatch);
  EXPECT_EQ(session.getOutcome()->outputs[0].reference.at({}), 38.0);
  clickWidget("Apply fix");
  EXPECT_EQ(getVerdict(), Verdict::match);
  pressKey(Qt::CTRL | Qt::Key_B);
  EXPECT_TRUE(isWidgetVisible("Steps"));
}

TEST_F(CaptureAndDeviceTest, CaptureOpensAtItsErrorAndRejectsInvalidFormula) {
  openCapture("short-x");
  EXPECT_THAT(findWidget<QTextBrowser>("Step details")->toPlainText().toStdString(), HasSubstr("1,000 elements of x"));
  selectItem("Order", "column-major");
  findWidget<QComboBox>("Expected formula")->setEditText("y = A*Z");
  clickWidget("Check this call");
  EXPECT_THAT(getLabelText(), HasSubstr("Z"));
  EXPECT_EQ(document.getCase().mean, makeDefaultCase().mean);
}

TEST_F(CaptureAndDeviceTest, DeviceMenuConnectsToLauncherAndKeepsEdits) {
  typeText("size m", "5");
  chooseDevice("Another Machine");
  typeText("Machine", "-v");
  clickWidget("Connect");
  EXPECT_THAT(getLabelText(), HasSubstr("is not a host name"));
  closeDialog("Cancel");

  chooseDevice("Launcher");
  typeText("Command", "'" + getProgramDirectory() + "/fake-worker'");
  closeDialog("Connect");
  EXPECT_EQ(session.getDevice()->name, "Fake worker");
  EXPECT_EQ(getVerdict(), Verdict::match);

  chooseDevice("CPU model");
  EXPECT_FALSE(session.getDevice()->isGpu);
  EXPECT_EQ(session.getResolvedCase()->sizes.at("m"), 5);
}

}  // namespace
}  // namespace blascope

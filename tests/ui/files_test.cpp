#include "engine/core/base/files.h"

#include <QApplication>
#include <QMenu>
#include <QMessageBox>
#include <QSettings>
#include <QTemporaryDir>

#include "engine/model/case/case_file.h"
#include "tests/ui/window_test.h"
#include "ui/panes/verdict/banner.h"
#include "ui/widgets/export_writer.h"

namespace blascope {
namespace {

using testing::HasSubstr;

class Files : public WindowTest {
 protected:
  void respondToMessageBox(QMessageBox::StandardButton button) {
    handleNextDialog<QMessageBox>(
        [button](QMessageBox& box) { QTest::mouseClick(box.button(button), Qt::LeftButton); });
  }

  /// Returns the exit status, and stores the program's output in `commandOutput`.
  int runBlascope(const QStringList& arguments) {
    const int status =
        runCommand(QStringList{"env", "-u", "QT_QPA_PLATFORM", "-u", "DISPLAY", "-u", "WAYLAND_DISPLAY",
                               "XDG_CONFIG_HOME=" + directory.filePath("config"),
                               QString::fromStdString(getProgramDirectory() / "blascope"), "--device", "cpu"} +
                       arguments,
                   directory.filePath("output"));
    commandOutput = readFile(directory.filePath("output").toStdString(), 1 << 20);
    return status;
  }

  QTemporaryDir directory;
  std::string commandOutput;
};

TEST_F(Files, SavedCaseRoundTrips) {
  typeText("size m", "7");
  typeText("ldc", "n + 1");
  const Case edited = document.getCase();
  chooseFile(directory.filePath("mine"));
  pressKey(Qt::CTRL | Qt::Key_S);
  EXPECT_EQ(readCase(directory.filePath("mine.toml").toStdString()), edited);
  EXPECT_FALSE(window.isWindowModified());
  EXPECT_THAT(window.windowTitle().toStdString(), HasSubstr("mine.toml"));

  pressKey(Qt::CTRL | Qt::Key_N);
  EXPECT_EQ(document.getCase(), makeDefaultCase());
  chooseFile(directory.filePath("mine.toml"));
  pressKey(Qt::CTRL | Qt::Key_O);
  EXPECT_EQ(document.getCase(), edited);
  EXPECT_FALSE(document.getHistory().canUndo());
}

TEST_F(Files, PromptsBeforeDiscardingEdits) {
  typeText("size m", "7");
  respondToMessageBox(QMessageBox::Cancel);
  EXPECT_FALSE(window.close());
  respondToMessageBox(QMessageBox::Cancel);
  EXPECT_FALSE(window.openCase(makeDefaultCase()));
  EXPECT_TRUE(document.isModified());
  respondToMessageBox(QMessageBox::Discard);
  EXPECT_TRUE(window.openCase(makeDefaultCase()));
  EXPECT_EQ(document.getCase(), makeDefaultCase());
}

TEST_F(Files, AFailedSaveKeepsTheEditsAndTheWindow) {
  ASSERT_TRUE(QDir(directory.path()).mkdir("gone"));
  ASSERT_TRUE(document.save(directory.filePath("gone/case.toml")));
  QDir(directory.filePath("gone")).removeRecursively();
  typeText("size m", "7");
  respondToMessageBox(QMessageBox::Save);
  EXPECT_FALSE(window.close());
  EXPECT_TRUE(document.isModified());
  EXPECT_THAT(findWidget<Banner>("Notice")->getMessage().toStdString(), HasSubstr("gone/case.toml"));
}

TEST_F(Files, SaveAsksBeforeItReplacesAFileThatChangedOnDisk) {
  const std::string path = directory.filePath("case.toml").toStdString();
  writeCase(makeDefaultCase(), path);
  document.open(directory.filePath("case.toml"));
  waitUntilIdle();
  EXPECT_FALSE(document.hasChangedOnDisk());
  const std::string changedText = readFile(path, 1 << 20, FileRole::internal) + "# Edited elsewhere\n";
  writeFileAtomically(path, changedText);
  typeText("size m", "7");
  respondToMessageBox(QMessageBox::Cancel);
  pressKey(Qt::CTRL | Qt::Key_S);
  EXPECT_EQ(readFile(path, 1 << 20, FileRole::internal), changedText);
  EXPECT_TRUE(document.isModified());

  ASSERT_TRUE(QTest::qWaitForWindowActive(&window));
  respondToMessageBox(QMessageBox::Yes);
  pressKey(Qt::CTRL | Qt::Key_S);
  EXPECT_EQ(readCase(path), document.getCase());
  EXPECT_FALSE(document.hasChangedOnDisk());
}

TEST_F(Files, NoOutputReplacesSourceCodeOrAnInput) {
  const auto readText = [&](const QString& name) {
    return readFile(directory.filePath(name).toStdString(), 1 << 20, FileRole::internal);
  };
  for (const auto& [name, text] :
       {std::pair{"main.cu", "int main() {}\n"},
        {"x.csv", "1\n2\n"},
        {"case.toml", "mean = 'x = 2*x'\n[operands]\nx = { type = 'f32', shape = [2], file = 'x.csv' }\n"}})
    writeFileAtomically(directory.filePath(name).toStdString(), text);
  document.open(directory.filePath("case.toml"));
  waitUntilIdle();
  for (const QString name : {"main.cu", "x.csv", "case.toml"}) {
    const std::string original = readText(name);
    exportContent(window, directory.filePath(name), [] { return "exported"; });
    waitUntilIdle();
    EXPECT_THAT(findWidget<Banner>("Notice")->getMessage().toStdString(), HasSubstr(name.toStdString()));
    EXPECT_EQ(runBlascope({directory.filePath("case.toml"), "--screenshot", directory.filePath(name)}), 2);
    EXPECT_TRUE(name == "case.toml" || !document.save(directory.filePath(name)));
    EXPECT_EQ(readText(name), original);
  }
}

TEST_F(Files, MissingPlatformPluginReportsErrorWithoutAborting) {
  const QString output = directory.filePath("output");
  EXPECT_EQ(
      runCommand({"env", "-u", "QT_QPA_PLATFORM", "-u", "DISPLAY", "WAYLAND_DISPLAY=" + directory.filePath("absent"),
                  QString::fromStdString(getProgramDirectory() / "blascope-gui")},
                 output),
      2);
  EXPECT_THAT(readFile(output.toStdString(), 1 << 20), HasSubstr("qt6-wayland"));
}

TEST_F(Files, MalformedFileIsReportedAndCaseIsUnchanged) {
  writeFileAtomically(directory.filePath("bad.toml").toStdString(), "format = 1\nmaen = 'x'\n");
  document.open(directory.filePath("bad.toml"));
  waitUntilIdle();
  EXPECT_THAT(findWidget<Banner>("Notice")->getMessage().toStdString(), HasSubstr("line 2"));
  EXPECT_EQ(document.getCase(), makeDefaultCase());
  EXPECT_EQ(getVerdict(), Verdict::match);
}

TEST_F(Files, AnEditMadeWhileAFileOpensIsKept) {
  writeCase(makeDefaultCase(), directory.filePath("slow.toml").toStdString());
  document.open(directory.filePath("slow.toml"));
  document.edit("Edit", [](Case& source) { source.seed = 5; });
  waitUntilIdle();
  EXPECT_EQ(document.getCase().seed, 5);
  EXPECT_TRUE(isWidgetVisible("Notice"));
}

TEST_F(Files, SettingsAndRecentFilesPersist) {
  QSettings settings(directory.filePath("settings.ini"), QSettings::IniFormat);
  {
    MainWindow firstWindow(session, &settings);
    firstWindow.showTab("Code");
    session.setUninitializedFill(UninitializedFill::zeros);
    ASSERT_TRUE(document.save(directory.filePath("saved.toml")));
    firstWindow.show();
    firstWindow.close();
  }
  session.setUninitializedFill(UninitializedFill::poison);
  document.reset(makeDefaultCase());
  MainWindow secondWindow(session, &settings);
  secondWindow.show();
  EXPECT_EQ(session.getUninitializedFill(), UninitializedFill::zeros);
  EXPECT_TRUE(secondWindow.findChild<QWidget*>("results")->isHidden());
  QStringList commands;
  for (QMenu* menu : secondWindow.findChildren<QMenu*>())
    if (menu->title() == "&File") emit menu->aboutToShow();
  for (const QAction* action : secondWindow.findChildren<QAction*>()) commands << action->text();
  EXPECT_TRUE(commands.contains(directory.filePath("saved.toml")));
}

TEST_F(Files, AScreenshotNeedsNoDisplayAndWritesNoSettings) {
  const QString imagePath = directory.filePath("out.png");
  ASSERT_EQ(runBlascope({"--screenshot", imagePath, "--tab", "code", "--size", "1400x800"}), 0) << commandOutput;
  const QImage image(imagePath);
  EXPECT_EQ(image.size(), QSize(1400, 800));
  const QPoint bannerPoint(1400 - 3, findWidget("Verdict")->mapTo(&window, QPoint(0, 3)).y());
  EXPECT_EQ(image.pixel(bannerPoint), getTheme().getTint(ColorRole::success).rgb());
  EXPECT_FALSE(QFile::exists(directory.filePath("config")));

  EXPECT_EQ(runBlascope({"--screenshot", imagePath, "--tab", "nope"}), 2);
  EXPECT_THAT(commandOutput, HasSubstr("Results"));
  EXPECT_EQ(runBlascope({}), 2);
  EXPECT_THAT(commandOutput, HasSubstr("no display"));
}

}  // namespace
}  // namespace blascope

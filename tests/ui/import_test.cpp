#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QDirIterator>
#include <QMenu>
#include <QMimeData>
#include <QTemporaryDir>

#include "engine/core/base/files.h"
#include "engine/model/case/buffer_init.h"
#include "engine/model/case/case_file.h"
#include "tests/ui/window_test.h"
#include "ui/core/autosave.h"

namespace blascope {
namespace {

using testing::HasSubstr;

class ImportTest : public WindowTest {
 protected:
  void pasteText(const QString& text, Qt::Key key) {
    QApplication::clipboard()->setText(text);
    pressKey(Qt::CTRL | Qt::SHIFT | key);
  }

  void confirmDialog(const QString& button) {
    clickWidget(button);
    window.activateWindow();
    ASSERT_TRUE(QTest::qWaitForWindowActive(&window));
  }

  void dropMimeData(const QMimeData& data) {
    QDragEnterEvent enterEvent({9, 9}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QDropEvent dropEvent(QPointF(9, 9), Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(&window, &enterEvent);
    QApplication::sendEvent(&window, &dropEvent);
    waitUntilIdle();
  }

  void dropFile(const QString& name, const std::string& bytes) {
    writeFileAtomically(directory.filePath(name).toStdString(), bytes);
    QMimeData data;
    data.setUrls({QUrl::fromLocalFile(directory.filePath(name))});
    dropMimeData(data);
  }

  Complex getElementValue(int operand, Index row, Index col) const {
    return computeElementValue(*session.getResolvedCase(), operand, {0, row, col});
  }

  QTemporaryDir directory;
};

TEST_F(ImportTest, PastedCodeAndTwoInputsIdentifyTheCause) {
  pasteText("cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &a, A, m, B, k, &b, C, m);", Qt::Key_V);
  EXPECT_THAT(getLabelText(), HasSubstr("A guess"));
  typeText("Value of m", "4");
  auto* order = findWidget<QComboBox>("Order of A");
  emit order->activated(order->findText("row"));
  waitUntilIdle();
  EXPECT_EQ(findWidget<QComboBox>("Order of B")->currentText(), "row");
  confirmDialog("Check it");
  EXPECT_EQ(getVerdict(), Verdict::consistent);
  EXPECT_THAT(getBannerText(), HasSubstr("The code computes C = B·A"));
  clickWidget("as assumed: C = A·B");
  EXPECT_EQ(getVerdict(), Verdict::mismatch);
  EXPECT_THAT(getBannerText(), HasSubstr("stored row-major"));
  EXPECT_EQ(session.getResolvedCase()->sizes.at("m"), 4);
  EXPECT_TRUE(document.isModified());
}

TEST_F(ImportTest, OneClickConfirmsAnInterpretation) {
  pasteText("cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &a, A, m, B, k, &b, C, m);", Qt::Key_V);
  confirmDialog("Check it");
  EXPECT_EQ(getVerdict(), Verdict::consistent);
  EXPECT_TRUE(isWidgetVisible("column-major: C = A·B"));
  clickWidget("row-major: C = B·A");
  EXPECT_EQ(getVerdict(), Verdict::match);
  EXPECT_EQ(document.getCase().mean, "C = B*A");
  EXPECT_FALSE(isWidgetVisible("column-major: C = A·B"));
}

TEST_F(ImportTest, CodeWithNoCallCannotBeChecked) {
  dropFile("main.cu", "int main() { return 0; }");
  clickWidget("Import a call…");
  EXPECT_THAT(getLabelText(), HasSubstr("no cuBLAS call or kernel"));
  EXPECT_FALSE(findWidget("Check it")->isEnabled());
}

TEST_F(ImportTest, APrintoutBecomesTheObservedValues) {
  pasteText("Matrix C:\n38 44 50 56\n83 98 113 128\n", Qt::Key_M);
  EXPECT_EQ(findWidget<QComboBox>("Use it as")->currentText(), "what my program printed for C");
  confirmDialog("Use it");
  ASSERT_TRUE(document.getCase().findOperand("C")->observed);
  EXPECT_EQ(document.getCase().findOperand("C")->observed->matrix.at({0, 1, 2}), 113.0);
}

TEST_F(ImportTest, AFlatInitialiserFillsTheOperandAsItIsStored) {
  document.edit("Edit", [](Case& source) { source.findOperand("A")->order = Order::col; });
  QMimeData data;
  data.setText("float h_A[m * k] = {9, 8, 7, 6, 5, 4};");
  dropMimeData(data);
  EXPECT_THAT(getLabelText(), HasSubstr("fill A column by column"));
  confirmDialog("Use it");
  EXPECT_EQ(getElementValue(0, 1, 0), 8.0);
  EXPECT_EQ(getElementValue(0, 0, 2), 5.0);
}

TEST_F(ImportTest, DroppedFileUpdatesSizesAndRaggedRowsAreRejected) {
  dropFile("a.csv", "A:\n1,2,3\n4,5,6\n7,8,9\n");
  EXPECT_THAT(getLabelText(), HasSubstr("m becomes 3"));
  confirmDialog("Use it");
  EXPECT_EQ(getElementValue(0, 2, 1), 8.0);
  EXPECT_EQ(getVerdict(), Verdict::match);
  pasteText("1 2 3\n4 5\n", Qt::Key_M);
  EXPECT_THAT(getLabelText(), HasSubstr("line 2"));
  EXPECT_FALSE(findWidget("Use it")->isEnabled());
}

TEST_F(ImportTest, ARawDumpTakesTheOperandsTypeAndShape) {
  const std::array<float, 6> values{0, 0, 0, 0, 0, 2.5};
  dropFile("a.bin", {reinterpret_cast<const char*>(values.data()), sizeof values});
  auto* target = findWidget<QComboBox>("Use it as");
  target->setCurrentText("the values of A");
  emit target->activated(target->currentIndex());
  clickWidget("It is a raw dump, in that operand's type, shape and order");
  confirmDialog("Use it");
  EXPECT_EQ(getElementValue(0, 1, 2), 2.5);
}

TEST_F(ImportTest, AFormulaFillsAnOperand) {
  document.edit("Edit", [](Case& source) { source.findOperand("B")->fill = "i == j ? n : (i + 1) / 2"; });
  waitUntilIdle();
  EXPECT_EQ(getElementValue(1, 1, 1), 4.0);
  EXPECT_EQ(getElementValue(1, 2, 0), 1.5);
}

TEST_F(ImportTest, TheReportIsCopiedAsMarkdown) {
  pressKey(Qt::CTRL | Qt::SHIFT | Qt::Key_C);
  EXPECT_THAT(QApplication::clipboard()->text().toStdString(), HasSubstr("**match**"));
}

TEST_F(ImportTest, AMatrixIsCopiedUnlessItIsTooLarge) {
  const auto copyResult = [&] {
    for (QMenu* menu : window.findChildren<QMenu*>())
      if (menu->title() == "&Matrix") {
        emit menu->aboutToShow();
        menu->actions().at(0)->menu()->actions().at(2)->trigger();
        break;
      }
    waitUntilIdle();
    return QApplication::clipboard()->text().toStdString();
  };
  const std::string smallResult = copyResult();
  EXPECT_THAT(smallResult, testing::StartsWith("38.0,44.0,50.0,56.0\n"));
  QString errorMessage;
  QObject::disconnect(&document, &Document::failed, nullptr, nullptr);
  QObject::connect(&document, &Document::failed, [&](const QString& message) { errorMessage = message; });
  typeText("size m", "1000001");
  EXPECT_EQ(copyResult(), smallResult);
  EXPECT_THAT(errorMessage.toStdString(),
              HasSubstr("At most 4,000,000 elements can be copied, but the selection has 4,000,004"));
}

TEST_F(ImportTest, UnsavedEditsAreRestoredAfterCrash) {
  const QString activeDirectory = directory.filePath("live"), crashedDirectory = directory.filePath("dead");
  const auto hasAutosavedCase = [&] {
    return QDirIterator(activeDirectory, {"case.toml"}, QDir::Files, QDirIterator::Subdirectories).hasNext();
  };
  Document restoredDocument(makeDefaultCase());
  {
    const Autosave autosave(document, activeDirectory);
    ASSERT_TRUE(document.save(directory.filePath("mine.toml")));
    typeText("size m", "7");
    ASSERT_TRUE(QTest::qWaitFor(hasAutosavedCase, 60'000));
    waitUntilIdle();
    EXPECT_FALSE(Autosave(restoredDocument, activeDirectory).restoreEdits())
        << "the autosave of a running window was restored";
    // A killed window leaves its directory, and a lock file that no process holds.
    std::filesystem::copy(activeDirectory.toStdString(), crashedDirectory.toStdString(),
                          std::filesystem::copy_options::recursive);
    for (const QString& lock : QDir(crashedDirectory).entryList({"*.lock"})) QDir(crashedDirectory).remove(lock);
  }
  EXPECT_FALSE(hasAutosavedCase());
  Autosave autosave(restoredDocument, crashedDirectory);
  EXPECT_FALSE(autosave.restoreEdits(directory.filePath("other.toml")));
  ASSERT_TRUE(autosave.restoreEdits(directory.filePath("mine.toml")));
  EXPECT_EQ(restoredDocument.getCase(), document.getCase());
  EXPECT_EQ(restoredDocument.getPath(), directory.filePath("mine.toml"));
  EXPECT_TRUE(restoredDocument.isModified());
  EXPECT_FALSE(restoredDocument.hasChangedOnDisk());

  // The file changes between the crash and the recovery.
  std::filesystem::copy(crashedDirectory.toStdString(), directory.filePath("again").toStdString(),
                        std::filesystem::copy_options::recursive);
  for (const QString& lock : QDir(directory.filePath("again")).entryList({"*.lock"}))
    QDir(directory.filePath("again")).remove(lock);
  writeFileAtomically(restoredDocument.getPath().toStdString(), "mean = 'x = x'\n");
  ASSERT_TRUE(Autosave(restoredDocument, directory.filePath("again")).restoreEdits());
  EXPECT_TRUE(restoredDocument.hasChangedOnDisk());
}

}  // namespace
}  // namespace blascope

#include "ui/window/gallery.h"

#include <QApplication>
#include <QLabel>
#include <QListWidget>
#include <QMenuBar>
#include <QMessageBox>
#include <QTextBrowser>
#include <set>

#include "engine/model/case/case_file.h"
#include "tests/ui/window_test.h"
#include "ui/widgets/help_page.h"

namespace blascope {
namespace {

using testing::HasSubstr;

struct GalleryExpectation {
  const char* verdict;
  const char* finding = "";  ///< The kind of the first finding.
};

const std::map<QString, GalleryExpectation> galleryExpectations{
    {"explain-my-numbers", {"mismatch", "order"}},
    {"gemm-result-transposed", {"mismatch", "order"}},
    {"gemm-row-major", {"mismatch", "order"}},
    {"gemv-row-major", {"mismatch", "order"}},
    {"row-sums-m-n-swapped", {"rejected", "dimension"}},
    {"right-geam-changes-order", {"match"}},
    {"right-gemm-row-major", {"match"}},
    {"right-row-sums", {"match"}},
    {"increment-ignored", {"undefined", "stride"}},
    {"int-overflow", {"undefined", "overflow"}},
    {"ld-off-by-one", {"undefined", "leading-dimension"}},
    {"ld-shear", {"undefined", "leading-dimension"}},
    {"one-term-short", {"mismatch", "dimension"}},
    {"pitch-ignored", {"undefined", "leading-dimension"}},
    {"scal-once-per-element", {"undefined", "repeat"}},
    {"right-negative-increment", {"match"}},
    {"right-submatrix", {"match"}},
    {"beta-on-unset-output", {"undefined", "scalar"}},
    {"dgmm-copy-in-elements", {"undefined", "short-copy"}},
    {"gemm-in-place", {"undefined", "alias"}},
    {"row-sums-x-too-short", {"undefined", "overrun"}},
    {"right-dgmm-elementwise", {"match"}},
    {"asum-read-from-wrong-copy", {"mismatch", "memory-space"}},
    {"asum-result-on-device", {"undefined", "memory-space"}},
    {"dotu-for-dotc", {"mismatch", "routine"}},
    {"float-alpha-half-compute", {"mismatch", "type"}},
    {"pointer-mode-left-on-device", {"undefined", "memory-space"}},
    {"sgemm-on-doubles", {"mismatch", "type"}},
    {"right-asum", {"match"}},
    {"gbmv-row-major-band", {"mismatch", "order"}},
    {"packed-wrong-triangle", {"mismatch", "order"}},
    {"syrk-wrong-triangle", {"mismatch", "triangle"}},
    {"trmv-row-major-lower", {"mismatch", "order"}},
    {"right-trsm-row-major", {"match"}},
    {"outputs-overlap", {"undefined", "stride"}},
    {"stride-in-bytes", {"undefined", "stride"}},
    {"right-pointer-arrays", {"match"}},
    {"right-shared-operand", {"match"}},
    {"half-overflows", {"inaccurate", "overflow"}},
    {"only-when-square", {"match", "weak-test"}},
    {"right-long-sum", {"match"}},
    {"right-tf32", {"match", "precision"}},
    {"lt-bias-along-the-wrong-axis", {"mismatch", "epilogue"}},
    {"lt-output-order-not-set", {"mismatch", "order"}},
    {"lt-float-bias-with-half-output", {"mismatch", "type"}},
    {"lt-fp8-scale-not-set", {"mismatch", "scale"}},
    {"lt-fp8-without-transa", {"rejected", "transpose"}},
    {"right-lt-linear-layer", {"match"}},
};

TEST(GalleryCases, EachHasItsLessonVerdictAndFirstFinding) {
  const auto device = openDevice({.kind = DeviceChoice::Kind::cpu});
  Checker checker(*device);
  std::size_t count = 0;
  for (const GalleryGroup& group : listGalleryGroups())
    for (const QString& path : group.mistakes + group.idioms) {
      SCOPED_TRACE(path.toStdString());
      ++count;
      const Case source = loadGalleryCase(path);
      EXPECT_FALSE(source.title.empty());
      EXPECT_EQ(QString::fromStdString(source.lesson + " ").count(". "), 2) << "sentences";
      const GalleryExpectation& expected = galleryExpectations.at(path.section('/', 1));
      const CheckResultPtr outcome = checker.check(source);
      EXPECT_EQ(getName(outcome->verdict), expected.verdict);
      const Diagnosis diagnosis = diagnose(*outcome, checker);
      EXPECT_EQ(diagnosis.findings.empty() ? "" : getName(diagnosis.findings[0].kind), expected.finding);
    }
  EXPECT_EQ(count, galleryExpectations.size());
}

class GalleryMenu : public WindowTest {
 protected:
  /// Opens each submenu in `path`, and triggers the item that contains its last string.
  void chooseMenuItem(const QString& title, const QStringList& path) {
    const auto findAction = [](const QWidget* menu, const QString& text) {
      for (QAction* action : menu->actions())
        if (action->text().remove('&').contains(text)) return action;
      throw std::runtime_error("no menu item contains " + text.toStdString());
    };
    QMenu* menu = findAction(window.menuBar(), title)->menu();
    for (const QString& text : path.first(path.size() - 1)) menu = findAction(menu, text)->menu();
    menu->popup(window.geometry().center());
    // Qt 6.8's menus ignore a simulated click.
    menu->setActiveAction(findAction(menu, path.last()));
    QTest::keyClick(menu, Qt::Key_Return);
  }

  std::string getHelpText() const {
    return window.findChild<QWidget*>("help")->findChild<QTextBrowser*>()->toPlainText().toStdString();
  }
};

TEST_F(GalleryMenu, OpensACaseWithItsLesson) {
  chooseMenuItem("Gallery", {"Batches", "written to one place"});
  waitUntilIdle();
  EXPECT_EQ(getVerdict(), Verdict::undefined);
  EXPECT_THAT(getLabelText(), HasSubstr("A stride of 0 shares one matrix"));
}

TEST_F(GalleryMenu, PromptsBeforeDiscardingEdits) {
  typeText("lda", "7");
  const Case edited = document.getCase();
  bool wasPrompted = false;
  QTimer responseTimer;
  responseTimer.callOnTimeout([&] {
    auto* messageBox = qobject_cast<QMessageBox*>(QApplication::activeModalWidget());
    if (!messageBox) return;
    wasPrompted = true;
    QTest::mouseClick(messageBox->button(QMessageBox::Cancel), Qt::LeftButton);
  });
  responseTimer.start(5);
  chooseMenuItem("Gallery", {"Batches", "written to one place"});
  EXPECT_TRUE(wasPrompted);
  EXPECT_EQ(formatCase(document.getCase()), formatCase(edited));
}

TEST_F(GalleryMenu, BrowsesThumbnailsAndOpensOne) {
  chooseMenuItem("Gallery", {"Browse"});
  selectItem("Gallery group", "Batches");
  auto* list = findWidget<QListWidget>("Gallery cases");
  std::set<qint64> thumbnails;
  for (int row = 0; row < list->count(); ++row) thumbnails.insert(list->item(row)->icon().cacheKey());
  EXPECT_EQ(thumbnails.size(), list->count());
  EXPECT_EQ(list->currentItem()->data(Qt::AccessibleDescriptionRole).toString(), "undefined");
  QTest::keyClick(list, Qt::Key_Right);
  const QString title = list->currentItem()->text();
  QTest::keyClick(list, Qt::Key_Return);
  waitUntilIdle();
  EXPECT_EQ(document.getCase().title, title.toStdString());
  EXPECT_FALSE(isWidgetVisible("Gallery cases"));
}

TEST_F(GalleryMenu, HelpOpensFromItsMenuAndFromAFinding) {
  document.reset(loadGalleryCase("4-scalars-and-types/asum-result-on-device"));
  window.setDetailsVisible(true);
  waitUntilIdle();
  QWidget* link = findWidget("Help: Pointer modes");
  QTest::mouseClick(link, Qt::LeftButton);
  EXPECT_THAT(getHelpText(), HasSubstr("CUBLAS_POINTER_MODE_HOST"));
  chooseMenuItem("Help", {"When to synchronise"});
  EXPECT_THAT(getHelpText(), HasSubstr("cudaStreamNonBlocking"));
}

TEST_F(GalleryMenu, EveryLinkedTopicIsAHeadingOfTheHelpPage) {
  for (int kind = 0; kind <= static_cast<int>(FindingKind::performance); ++kind) {
    const QString topic = getHelpTopic(static_cast<FindingKind>(kind));
    showHelp(&window, topic);
    EXPECT_THAT(getHelpText(), testing::StartsWith(topic.toStdString()));
  }
}

}  // namespace
}  // namespace blascope

#include <QApplication>
#include <QClipboard>
#include <QMenu>
#include <QPushButton>

#include "tests/ui/window_test.h"
#include "ui/widgets/field.h"
#include "ui/window/gallery.h"

namespace blascope {
namespace {

using testing::HasSubstr;

class LtForm : public WindowTest {
 protected:
  QString getFieldText(const QString& name) const { return findWidget<Field>(name)->text(); }

  void showAttribute(const QString& title) {
    QMenu* menu = findWidget<QPushButton>("More attributes")->menu();
    emit menu->aboutToShow();
    for (QAction* action : menu->actions())
      if (action->text() == title) action->trigger();
  }
};

TEST_F(LtForm, ShowsOnlyTheAttributesThatTheCallNeeds) {
  selectItem("Operation", "ltMatmul ");
  EXPECT_EQ(getFieldText("orderD"), "ROW");
  for (const char* name : {"bias", "scaleA", "strideA", "pointerMode"}) EXPECT_FALSE(isWidgetVisible(name)) << name;
  selectItem("expected epilogue", "bias, GELU");
  selectItem("Type", "f8e4m3");
  EXPECT_EQ(getVerdict(), Verdict::match);
  EXPECT_EQ(getFieldText("epilogue"), "GELU_BIAS");
  EXPECT_EQ(getFieldText("Atype"), "8F_E4M3");
  EXPECT_THAT(getFieldText("scaleA").toStdString(), testing::StartsWith("scale"));
  EXPECT_LE(window.minimumSizeHint().width(), 1366);

  showAttribute("pointerMode");
  typeText("pointerMode", "DEVICE");
  EXPECT_EQ(document.getCase().arguments.at(Param::pointerMode), "CUBLASLT_POINTER_MODE_DEVICE");
  EXPECT_TRUE(isFault(getVerdict()));
  clickWidget("Reset pointerMode");
  EXPECT_EQ(getVerdict(), Verdict::match);
}

TEST_F(LtForm, SettingAnAttributeAddsItsStatementToLockedCode) {
  document.reset(loadGalleryCase("8-layers-in-cublasLt/lt-output-order-not-set"));
  waitUntilIdle();
  EXPECT_EQ(getVerdict(), Verdict::mismatch);
  for (const QString matrix : {"C", "D"}) {
    typeText("order" + matrix, "ROW");
    typeText("ld" + matrix.toLower(), "n");
  }
  EXPECT_EQ(getVerdict(), Verdict::match) << document.getCase().code;
  clickWidget("Copy");
  EXPECT_THAT(QApplication::clipboard()->text().toStdString(),
              testing::AllOf(HasSubstr("cublasLtMatmulDescCreate("), HasSubstr("&alpha, A, layoutA")));
}

}  // namespace
}  // namespace blascope

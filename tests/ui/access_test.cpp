#include <QDir>
#include <QLabel>
#include <QListWidget>
#include <QSpinBox>

#include "engine/model/case/case_file.h"
#include "tests/ui/window_test.h"
#include "ui/panes/kernel/access_style.h"
#include "ui/panes/kernel/footprint_view.h"
#include "ui/panes/kernel/request_view.h"

namespace blascope {
namespace {

using testing::HasSubstr;

class AccessTab : public WindowTest {
 protected:
  static Case readKernelCase(const std::string& name) { return readCase("resources/kernel-gallery/" + name + ".toml"); }
  void openCase(const Case& source) {
    document.reset(source);
    window.showTab("Access");
    waitUntilIdle();
  }

  QListWidget& getList() const { return *findWidget<QListWidget>("Memory accesses by line"); }
  std::vector<std::string> listSiteRows() const {
    std::vector<std::string> rows;
    for (const QListWidgetItem* item : getList().findItems("Line ", Qt::MatchStartsWith))
      rows.push_back(item->text().toStdString());
    return rows;
  }
  std::string getSummary() const { return findWidget<QLabel>("Request summary")->text().toStdString(); }
  std::string getLaneText() const { return findWidget<QLabel>("Lane")->text().toStdString(); }
  QRgb sampleByteColor(const std::string& array, Index byte) const {
    auto* view = findWidget<FootprintView>("Accessed elements");
    return view->grab().toImage().pixel(view->getByteRect(array, byte).topLeft().toPoint() + QPoint(1, 1));
  }
};

TEST_F(AccessTab, OpensEachTransposeOnItsWorstAccess) {
  openCase(readKernelCase("right-transpose-1-naive"));
  EXPECT_THAT(listSiteRows(), testing::ElementsAre("Line 4: load A, 4 sectors/request, coalesced",
                                                   "Line 4: store B, 32 sectors/request, uncoalesced"));
  EXPECT_EQ(getSummary(), "Line 4, store B, warp 0: 32 sectors instead of 4, with 128 of 1,024 bytes used.");
  EXPECT_EQ(sampleByteColor("A", 4 * 9), getLaneColor(9).rgb());
  EXPECT_EQ(sampleByteColor("B", 4 * 64 * 9), getLaneColor(9).rgb());

  openCase(readKernelCase("right-transpose-2-tiled"));
  EXPECT_THAT(listSiteRows(), testing::ElementsAre("Line 5: load A, 4 sectors/request, coalesced",
                                                   "Line 5: store tile, 1 wavefront/request, no bank conflicts",
                                                   "Line 8: load tile, 32 wavefronts/request, 32-way bank conflict",
                                                   "Line 8: store B, 4 sectors/request, coalesced"));
  EXPECT_THAT(getSummary(), HasSubstr("Line 8, load tile, warp 0: 32 wavefronts instead of 1"));

  openCase(readKernelCase("right-transpose-3-padded"));
  EXPECT_THAT(getSummary(), HasSubstr("Line 8, load tile, warp 0: 1 wavefront,"));
  EXPECT_EQ(sampleByteColor("tile", 4 * 33 * 9), getLaneColor(9).rgb());
}

TEST_F(AccessTab, StepsThroughBarriersAndLines) {
  openCase(readKernelCase("right-transpose-2-tiled"));
  EXPECT_THAT(getLabelText(), HasSubstr("after barrier 1 of 1"));
  clickWidget("Previous barrier");
  EXPECT_THAT(getLabelText(), HasSubstr("before barrier 1 of 1"));
  EXPECT_THAT(getSummary(), HasSubstr("Line 5, store tile"));
  getList().setFocus();
  pressKey(Qt::Key_Up);
  EXPECT_THAT(getSummary(), HasSubstr("Line 5, load A"));
  pressKey(Qt::Key_BracketRight);
  EXPECT_THAT(getSummary(), HasSubstr("Line 8, load tile"));

  const QListWidgetItem* sourceRow = getList().findItems("tile[y][x] =", Qt::MatchContains).at(0);
  QTest::mouseClick(getList().viewport(), Qt::LeftButton, {}, {60, getList().visualItemRect(sourceRow).top() + 4});
  EXPECT_THAT(getSummary(), HasSubstr("Line 5, store tile"));
  auto* footprints = findWidget<FootprintView>("Accessed elements");
  QTest::mouseClick(footprints, Qt::LeftButton, {}, footprints->getByteRect("B", 0).center().toPoint());
  EXPECT_THAT(getSummary(), HasSubstr("Line 8, store B"));
}

TEST_F(AccessTab, SelectsBlockWarpRequestAndLaneFromTheKeyboard) {
  openCase(readKernelCase("right-transpose-1-naive"));
  for (const char* name : {"Block x", "Warp", "Warp", "Request"}) {
    QTest::keyClick(findWidget<QSpinBox>(name), Qt::Key_Up);
    waitUntilIdle();
  }
  findWidget("Lanes of the request")->setFocus(Qt::TabFocusReason);
  pressKey(Qt::Key_Right);
  EXPECT_EQ(getLaneText(), "Lane 1, threadIdx (1, 2, 0): B[33,10], at byte 8,488, in the array's sector 265.");
}

TEST_F(AccessTab, OpensOnTheBlockThatWroteTheSelectedElement) {
  document.reset(readKernelCase("right-transpose-1-naive"));
  waitUntilIdle();
  session.selectElement({0, {0, 70, 33}});
  window.showTab("Access");
  waitUntilIdle();
  EXPECT_EQ(findWidget<QSpinBox>("Block x")->value(), 2);
  EXPECT_EQ(findWidget<QSpinBox>("Block y")->value(), 1);
}

TEST_F(AccessTab, FollowsAnEditOfTheKernel) {
  openCase(readKernelCase("right-transpose-2-tiled"));
  document.edit("Pad the tile",
                [](Case& source) { source.kernel.replace(source.kernel.find("[32][32]"), 8, "[32][34]"); });
  waitUntilIdle();
  EXPECT_THAT(listSiteRows(), testing::Contains("Line 8: load tile, 2 wavefronts/request, 2-way bank conflict"));
}

TEST_F(AccessTab, CancelsAndRestartsAReplay) {
  openCase(readKernelCase("right-transpose-1-naive"));
  QTest::keyClick(findWidget<QSpinBox>("Block x"), Qt::Key_Up);
  QTest::keyClick(&getList(), Qt::Key_Escape);  // The result cannot arrive before the event loop runs.
  waitUntilIdle();
  EXPECT_EQ(getSummary(), "The replay was cancelled.");
  clickWidget("Replay");
  EXPECT_THAT(getSummary(), HasSubstr("Line 4, store B"));
}

TEST_F(AccessTab, ShowsEveryGalleryKernel) {
  for (const QFileInfo& file : QDir("resources/kernel-gallery").entryInfoList({"*.toml"})) {
    SCOPED_TRACE(file.baseName().toStdString());
    openCase(readKernelCase(file.baseName().toStdString()));
    window.grab();
    EXPECT_THAT(getSummary(), testing::StartsWith("Line "));
  }
}

TEST_F(AccessTab, ExplainsALaunchThatDoesNotRun) {
  Case source = readKernelCase("right-transpose-1-naive");
  source.code.replace(source.code.find("dim3(32, 8)"), 11, "dim3(64, 64)");
  openCase(source);
  EXPECT_THAT(getSummary(), HasSubstr("The block cannot be replayed"));
}

}  // namespace
}  // namespace blascope

#include "tests/ui/window_test.h"
#include "ui/widgets/matrix/matrix_view.h"

namespace blascope {
namespace {

TEST_F(WindowTest, DeferredRepaintHappensWithOrWithoutAResult) {
  MatrixView& view = *findWidget<MatrixView>("Results");
  for (const std::string size : {"5", "undefined_size"}) {
    int paintCount = 0;
    const QObject context;
    QObject::connect(&view, &MatrixView::painted, &context, [&] { ++paintCount; });
    document.edit("Edit m", [&](Case& source) { source.setSize("m", size); });
    view.update();
    QApplication::sendPostedEvents(&window, QEvent::UpdateRequest);
    EXPECT_EQ(paintCount, 0) << size;
    EXPECT_TRUE(QTest::qWaitFor([&] { return paintCount > 0; }, 60'000)) << size;
    waitUntilIdle();
  }
}

}  // namespace
}  // namespace blascope

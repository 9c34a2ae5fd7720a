#include "engine/core/base/files.h"
#include "tests/ui/window_test.h"
#include "ui/widgets/matrix/matrix_view.h"

namespace blascope {
namespace {

constexpr const char* largeProduct = R"(
mean = "C = A*B"
[operands]
A = { type = "f32", shape = [1100, 40], order = "row", fill = "random" }
B = { type = "f32", shape = [40, 1000], order = "row", fill = "random" }
C = { type = "f32", shape = [1100, 1000], order = "row" }
)";

TEST_F(WindowTest, LargeCaseShowsAProvisionalPictureBeforeItsVerdict) {
  const MatrixView& view = *findWidget<MatrixView>("Results");
  int previewCount = 0;
  const QObject context;
  QObject::connect(&session, &Session::previewChanged, &context, [&] {
    ++previewCount;
    EXPECT_EQ(view.getContent().getShape(), (Shape{1, 1100, 1000}));
    EXPECT_TRUE(view.isContentRendered());
    EXPECT_THAT(getBannerText(), testing::HasSubstr("provisional"));
    EXPECT_FALSE(session.isOutcomeCurrent());
    window.grab();
  });
  loadCase(largeProduct);
  EXPECT_GT(previewCount, 0);
  EXPECT_EQ(getVerdict(), Verdict::match);
  EXPECT_FALSE(view.getContent().sampledRegion);
  EXPECT_THAT(getLabelText(), testing::Not(testing::HasSubstr("provisional")));
}

TEST_F(WindowTest, PreviewHidesTheTimesOfThePreviousRun) {
  session.selectDevice({.workerCommand = {getProgramDirectory() / "fake-worker"}});
  waitUntilIdle();
  EXPECT_THAT(getLabelText(), testing::HasSubstr("This run: "));
  int previewCount = 0;
  const QObject context;
  QObject::connect(&session, &Session::previewChanged, &context, [&] {
    ++previewCount;
    EXPECT_THAT(getLabelText(), testing::Not(testing::HasSubstr("This run: ")));
  });
  loadCase(largeProduct);
  EXPECT_GT(previewCount, 0);
  EXPECT_THAT(getLabelText(), testing::HasSubstr("This run: "));
}

}  // namespace
}  // namespace blascope

#include "ui/diff/diff_window.h"

#include <QClipboard>
#include <QComboBox>
#include <QMimeData>
#include <QSpinBox>
#include <QTemporaryDir>

#include "engine/core/matrix_io/safetensors.h"
#include "tests/ui/window_test.h"
#include "ui/panes/verdict/banner.h"
#include "ui/widgets/matrix/matrix_view.h"

namespace blascope {
namespace {

using testing::HasSubstr;

class DiffWindowTest : public WindowTest {
 protected:
  /// 3×8×12 values, of which rows 6 and 7 of the last matrix are zero if `hasFault`.
  QUrl saveTensor(const QString& name, bool hasFault) const {
    std::array<float, 3 * 8 * 12> values{};
    for (int i = 0; i < std::ssize(values) - (hasFault ? 24 : 0); ++i)
      values[i] = 2 + std::sin(static_cast<float>(i * i));
    const Tensor tensor(TensorType::f32, {3, 8, 12}, {}, reinterpret_cast<const std::byte*>(values.data()));
    QFile file(directory.filePath(name));
    EXPECT_TRUE(file.open(QIODevice::WriteOnly));
    file.write(QByteArray::fromStdString(serializeSafetensors({{"x", [&] { return NamedTensor{tensor}; }}})));
    return QUrl::fromLocalFile(file.fileName());
  }

  void dropFiles(const QList<QUrl>& urls) {
    QMimeData data;
    data.setUrls(urls);
    QDragEnterEvent enter({}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QDropEvent drop({}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(&window, &enter);
    QApplication::sendEvent(&window, &drop);
    QApplication::processEvents();
    waitUntilIdle();
  }

  template <class Widget>
  Widget* findControl(const QString& name) const {
    for (QWidget* widget : window.findChildren<QWidget*>())
      if (widget->isVisible() && widget->accessibleName() == name) return dynamic_cast<Widget*>(widget);
    throw std::runtime_error("no visible widget is named " + name.toStdString());
  }
  const Comparison& getComparison() const { return *findControl<MatrixView>("Tensors")->getContent().comparison; }

  QTemporaryDir directory;
};

TEST_F(DiffWindowTest, ShowsDroppedTensorsInAnySlice) {
  dropFiles({saveTensor("reference.safetensors", false), saveTensor("kernel.safetensors", true)});
  EXPECT_THAT(findControl<Banner>("Tensor verdict")->getMessage().toStdString(), HasSubstr("rows 6 to 7 are zero"));
  EXPECT_EQ(getComparison().mismatchCount, 24);
  EXPECT_EQ(getComparison().result.at({0, 7, 0}), 0.0);

  QTest::keyClick(findControl<QSpinBox>("Index along axis 0"), Qt::Key_Down);
  waitUntilIdle();
  EXPECT_EQ(getComparison().mismatchCount, 0);

  QTest::keyClick(findControl<QComboBox>("Row axis"), Qt::Key_Up);
  waitUntilIdle();
  EXPECT_EQ(getComparison().reference.getShape(), (Shape{1, 3, 12}));
  EXPECT_EQ(getComparison().mismatchCount, 12);

  for (QAbstractButton* button : window.findChildren<QAbstractButton*>())
    if (button->text() == "Copy report" && dynamic_cast<DiffWindow*>(button->window())) button->click();
  EXPECT_THAT(QApplication::clipboard()->text().toStdString(), HasSubstr("- **unwritten**:"));
}

TEST_F(DiffWindowTest, NamesAFileThatCannotBeRead) {
  dropFiles({saveTensor("a.safetensors", false), QUrl::fromLocalFile(directory.filePath("absent.pt"))});
  EXPECT_THAT(findControl<Banner>("Tensor verdict")->getMessage().toStdString(), HasSubstr("absent.pt"));
}

TEST_F(DiffWindowTest, SavesAScreenshotOfTwoFiles) {
  const QString image = directory.filePath("diff.png");
  EXPECT_EQ(
      runCommand({QApplication::applicationDirPath() + "/blascope", saveTensor("a.safetensors", true).toLocalFile(),
                  saveTensor("e.safetensors", false).toLocalFile(), "--screenshot", image, "--size", "900x600"},
                 directory.filePath("output.txt")),
      0);
  EXPECT_EQ(QImage(image).size(), QSize(900, 600));
}

}  // namespace
}  // namespace blascope

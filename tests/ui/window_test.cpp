#include "tests/ui/window_test.h"

#include <QAbstractItemView>
#include <QApplication>
#include <QComboBox>
#include <QFileDialog>
#include <QLabel>
#include <QLineEdit>
#include <QWindow>

#include "engine/model/case/case_file.h"
#include "ui/panes/verdict/banner.h"
#include "ui/window/screenshot.h"

namespace blascope {

int runCommand(const QStringList& arguments, const QString& outputFile) {
  const QString command = "'" + arguments.join("' '") + "' >'" + outputFile + "' 2>&1; exit $?";
  const int status = std::system(qPrintable(command));  // NOLINT(bugprone-command-processor)
  return WEXITSTATUS(status);
}

void WindowTest::SetUp() {
  window.resize(1366, 768);
  window.show();
  ASSERT_TRUE(QTest::qWaitForWindowActive(&window));
  waitUntilIdle();
}

void WindowTest::waitUntilIdle() const {
  for (int iteration = 0; iteration < 3; ++iteration) {
    if (!QTest::qWaitFor([&] { return isIdle(window); }, 120'000))
      throw std::runtime_error("the window did not become idle");
    QApplication::processEvents();
  }
}

void WindowTest::loadCase(const std::string& text) {
  document.reset(parseCase("format = 1\n" + text));
  waitUntilIdle();
}

std::vector<QWidget*> WindowTest::findWidgetsByName(const QString& name) const {
  std::vector<QWidget*> widgets;
  for (QWidget* widget : window.findChildren<QWidget*>()) {
    const auto* button = qobject_cast<QAbstractButton*>(widget);
    if (widget->isVisible() && (widget->accessibleName() == name || (button && button->text() == name)))
      widgets.push_back(widget);
  }
  return widgets;
}

void WindowTest::clickWidget(const QString& name) const {
  QWidget* widget = findWidget(name);
  QTest::mouseClick(widget, Qt::LeftButton, {}, {8, widget->height() / 2});
  waitUntilIdle();
}

void WindowTest::typeText(const QString& name, const QString& text) const {
  QWidget* field = findWidget(name);
  QTest::mouseClick(field, Qt::LeftButton, {}, {4, 4});
  field->setFocus();
  QTest::keyClick(field, Qt::Key_A, Qt::ControlModifier);
  text.isEmpty() ? QTest::keyClick(field, Qt::Key_Delete) : QTest::keyClicks(field, text);
  waitUntilIdle();
}

void WindowTest::selectItem(const QString& name, const QString& item) const {
  auto* box = findWidget<QComboBox>(name);
  const int row = box->findText(item, Qt::MatchStartsWith | Qt::MatchCaseSensitive);
  if (row < 0) throw std::runtime_error(name.toStdString() + " does not offer " + item.toStdString());
  QTest::mouseClick(box, Qt::LeftButton);
  box->view()->setCurrentIndex(box->model()->index(row, 0));
  QTest::keyClick(box->view(), Qt::Key_Return);
  window.windowHandle()->requestActivate();
  waitUntilIdle();
}

void WindowTest::chooseFile(const QString& path) {
  handleNextDialog<QFileDialog>([path](QFileDialog& dialog) {
    dialog.findChild<QLineEdit*>("fileNameEdit")->setText(path);
    static_cast<QDialog&>(dialog).accept();
  });
}

void WindowTest::pressKey(QKeyCombination keys) const {
  QWidget* focused = window.focusWidget();
  QTest::keyClick(focused ? focused : window.centralWidget(), keys.key(), keys.keyboardModifiers());
  waitUntilIdle();
}

std::string WindowTest::getBannerText() const { return findWidget<Banner>("Verdict")->getMessage().toStdString(); }

Verdict WindowTest::getVerdict() const {
  if (!session.isOutcomeCurrent()) throw std::runtime_error("there is no verdict: " + getBannerText());
  return session.getOutcome()->verdict;
}

std::string WindowTest::getLabelText() const {
  QString text;
  for (const QLabel* label : window.findChildren<QLabel*>())
    if (label->isVisible()) text += label->text() + "\n";
  return text.toStdString();
}

}  // namespace blascope

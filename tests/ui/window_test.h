#pragma once

#include <gmock/gmock.h>

#include <QAbstractButton>
#include <QApplication>
#include <QTest>
#include <QTimer>

#include "engine/analysis/synthesis/operation.h"
#include "ui/window/main_window.h"

QT_BEGIN_NAMESPACE
inline void PrintTo(const QString& text, std::ostream* out) { *out << '"' << text.toStdString() << '"'; }
QT_END_NAMESPACE

namespace blascope {

/// Returns the exit status. ThreadSanitizer cannot follow the way that QProcess forks.
int runCommand(const QStringList& arguments, const QString& outputFile);

/// The real window on the CPU model, showing the default case. Each action waits until the session is idle.
class WindowTest : public testing::Test {
 protected:
  void SetUp() override;

  void waitUntilIdle() const;
  /// Opens the text of a case file.
  void loadCase(const std::string& text);

  /// The visible widget with this accessible name, or the button with this text. Throws if there is none.
  template <class Widget = QWidget>
  Widget* findWidget(const QString& name) const {
    for (QWidget* widget : findWidgetsByName(name))
      if (auto* typedWidget = dynamic_cast<Widget*>(widget)) return typedWidget;
    throw std::runtime_error("no visible widget is named " + name.toStdString());
  }
  bool isWidgetVisible(const QString& name) const { return !findWidgetsByName(name).empty(); }

  void clickWidget(const QString& name) const;
  /// Clicks the field, and replaces its contents with `text`.
  void typeText(const QString& name, const QString& text) const;
  /// Opens the combo box, and clicks the first item that starts with `item`.
  void selectItem(const QString& name, const QString& item) const;
  /// Sends `keys` to the focused widget, or to a shortcut.
  void pressKey(QKeyCombination keys) const;

  /// Calls `handler` on the next dialog of this class, whenever it opens.
  template <class Dialog>
  void handleNextDialog(std::function<void(Dialog&)> handler) {
    auto* pollTimer = new QTimer(&window);
    QObject::connect(pollTimer, &QTimer::timeout, [this, pollTimer, handler = std::move(handler)] {
      auto* dialog = qobject_cast<Dialog*>(QApplication::activeModalWidget());
      if (!dialog) return;
      pollTimer->stop();
      handler(*dialog);
      if (dialog->isVisible()) {
        ADD_FAILURE() << "The dialog is still open after its handler ran";
        dialog->reject();
      }
      window.activateWindow();
    });
    pollTimer->start(1);
  }

  void chooseFile(const QString& path);

  /// Returns the verdict banner's text.
  std::string getBannerText() const;
  /// Throws unless the displayed case has a verdict.
  Verdict getVerdict() const;
  /// Returns the text of every visible label, one per line.
  std::string getLabelText() const;

  Document document{makeDefaultCase()};
  Session session{document, {.kind = DeviceChoice::Kind::cpu}};
  MainWindow window{session};

 private:
  std::vector<QWidget*> findWidgetsByName(const QString& name) const;
};

}  // namespace blascope

#include "ui/window/screenshot.h"

#include <QApplication>
#include <QEventLoop>
#include <QLoggingCategory>

#include "engine/core/base/output_file.h"
#include "ui/core/background.h"
#include "ui/widgets/export_writer.h"
#include "ui/window/main_window.h"

namespace blascope {

void useOffscreenPlatform() {
  qputenv("QT_QPA_PLATFORM", "offscreen");
  // The offscreen platform warns about each request that only a window manager could grant.
  QLoggingCategory::setFilterRules("default.warning=false");
}

bool isIdle(const MainWindow& window) {
  const Session& session = window.getSession();
  return session.getState() != Session::State::running && !session.isTaskRunning() && !isBackgroundBusy();
}

void saveScreenshot(QWidget& window, const std::filesystem::path& path) {
  const auto* mainWindow = dynamic_cast<const MainWindow*>(&window);
  // A result changes the layout, which requests new heatmaps, so several consecutive idle polls are required.
  constexpr int requiredIdlePolls = 3;
  QEventLoop loop;
  QTimer pollTimer;
  QObject::connect(&pollTimer, &QTimer::timeout, &loop, [&, idlePollCount = 0]() mutable {
    idlePollCount = (mainWindow ? isIdle(*mainWindow) : !isBackgroundBusy()) ? idlePollCount + 1 : 0;
    if (idlePollCount == requiredIdlePolls) loop.quit();
  });
  pollTimer.start(10);
  loop.exec();
  QWidget* dialog = QApplication::activeModalWidget();
  writeOutputFile(path, makePngGenerator((dialog ? dialog : &window)->grab().toImage())());
}

}  // namespace blascope

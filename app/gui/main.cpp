#include <QApplication>
#include <QFile>
#include <QSettings>
#include <QStandardPaths>

#include "app/case_input.h"
#include "app/exit_status.h"
#include "app/window_options.h"
#include "engine/analysis/synthesis/operation.h"
#include "engine/core/base/error.h"
#include "engine/core/base/files.h"
#include "engine/frontend/import/import.h"
#include "engine/math/reference/cpu_blas.h"
#include "ui/core/autosave.h"
#include "ui/core/theme.h"
#include "ui/dialogs/import_commands.h"
#include "ui/diff/diff_window.h"
#include "ui/window/main_window.h"
#include "ui/window/screenshot.h"
#include "ui/window/tour.h"

namespace blascope {
namespace {

/// Qt aborts if it finds no display or platform plugin. This handler reports that as a user error.
void exitOnPlatformError(QtMsgType type, const QMessageLogContext& context, const QString& message) {
  if (type != QtFatalMsg)
    return void(std::fprintf(stderr, "%s\n", qPrintable(qFormatLogMessage(type, context, message))));
  std::fputs(
      "blascope: Qt cannot open the display. Wayland needs the package qt6-wayland, and X11 needs "
      "qt6-qpa-plugins and a valid DISPLAY. --screenshot OUT.png and `blascope check CASE` need neither.\n",
      stderr);
  std::_Exit(exitBadInput);
}

void choosePlatform(const WindowOptions& options) {
  if (!qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) return;
  if (!options.screenshot.empty())
    useOffscreenPlatform();
  else if (!qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY"))
    qputenv("QT_QPA_PLATFORM", "wayland;xcb");  // Falls back to XWayland if the Wayland plugin is missing.
  else if (qEnvironmentVariableIsEmpty("DISPLAY"))
    throw InputError("there is no display to open the window on. Use --screenshot OUT.png, or `blascope check CASE`.");
}

void showWindow(MainWindow& window, const WindowOptions& options) {
  if (!options.tab.empty() && !window.showTab(QString::fromStdString(options.tab)))
    throw InputError("--tab {}: the tabs are {}", options.tab, window.getTabTitles().join(", ").toStdString());
  if (options.details) window.setDetailsVisible(true);
  if (!options.size.empty()) {
    window.setWindowState(Qt::WindowNoState);
    window.resize(options.size[0], options.size[1]);
  }
  window.show();
}

/// Source code is imported with the default answers.
Case loadCase(const std::string& file) {
  if (file.empty()) return makeDefaultCase();
  if (!isSourceFile(file)) return runWithCaseFile(file, [](Case source) { return source; });
  const Import imported = importSource(readFile(file, maxSourceBytes));
  if (!imported.error.empty()) throw InputError("{}: {}", file, imported.error);
  return imported.importedCase;
}

bool prefersDarkTheme(const QSettings& settings) {
  return settings.value("dark", QApplication::palette().color(QPalette::Window).lightness() < 128).toBool();
}

int compareTensors(const WindowOptions& options) {
  const bool isInteractive = options.screenshot.empty();
  applyTheme(options.dark || (isInteractive && prefersDarkTheme(QSettings("blascope", "blascope"))));
  DiffWindow window(options.diff.makeRequest(options.file, options.expectedFile));
  if (!options.size.empty()) window.resize(options.size[0], options.size[1]);
  window.show();
  if (isInteractive) return QApplication::exec();
  saveScreenshot(window, options.screenshot);
  if (!window.getError().isEmpty()) throw InputError("{}", window.getError().toStdString());
  return exitMatch;
}

int takeScreenshot(WindowOptions options) {
  applyTheme(options.dark);
  if (options.size.empty()) options.size = {1366, 768};
  const QString path = QFile::decodeName(options.file.c_str());
  // With --tab, a program is imported, so that the tab has its case.
  const bool showsTimeline = isTimelineFile(path) && (options.tab.empty() || !isSourceFile(options.file));
  Document document(loadCase(showsTimeline ? "" : options.file));
  Session session(document, options.device.toDeviceChoice());
  MainWindow window(session);
  showWindow(window, options);
  if (showsTimeline) tryImportFile(path, window);
  saveScreenshot(window, options.screenshot);
  if (session.getState() == Session::State::badInput) throw InputError("{}", session.getError().toStdString());
  if (session.getState() == Session::State::deviceFailed) throw DeviceError("{}", session.getError().toStdString());
  return exitMatch;
}

int openWindow(const WindowOptions& options) {
  // The session is constructed first, so that the device starts while the widgets are built.
  Document document(makeDefaultCase());
  Session session(document, options.device.toDeviceChoice());
  QSettings settings("blascope", "blascope");
  applyTheme(options.dark || prefersDarkTheme(settings));
  MainWindow window(session, &settings);
  Autosave autosave(document, QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation) + "/unsaved");
  showWindow(window, options);
  const QString path = QFile::decodeName(options.file.c_str());
  if (autosave.restoreEdits(path))
    emit document.failed(QString("These are your unsaved edits, from a session that ended unexpectedly.") +
                         (document.hasChangedOnDisk() ? " Their file has changed on disk since." : ""));
  else if (!path.isEmpty() && !isTourFile(path) && !tryImportFile(path, window))
    document.open(path);
  if (isTourFile(path)) startTour(window, {path});
  return QApplication::exec();
}

int runWindow(int argc, char** argv) {
  loadCpuBlas();
  CLI::App parser("Blascope's window.", "blascope");
  WindowOptions options;
  options.addOptions(parser);
  try {
    parser.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return parser.exit(error) == 0 ? exitMatch : exitBadInput;
  }
  choosePlatform(options);
  int qtArgumentCount = 1;
  QApplication::setApplicationName("blascope");
  QApplication::setDesktopFileName("blascope");  // The Wayland app id.
  qInstallMessageHandler(exitOnPlatformError);
  const QApplication application(qtArgumentCount, argv);
  qInstallMessageHandler(nullptr);
  if (!options.expectedFile.empty()) return compareTensors(options);
  return options.screenshot.empty() ? openWindow(options) : takeScreenshot(options);
}

}  // namespace
}  // namespace blascope

int main(int argc, char** argv) {
  return blascope::runMain([&] { return blascope::runWindow(argc, argv); });
}

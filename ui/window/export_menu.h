#pragma once

class QMenu;
class QTabWidget;

namespace blascope {

class MainWindow;

/// Adds commands that export the call, the program, the report, matrices and images to the clipboard or a file.
void fillExportMenu(QMenu* menu, MainWindow& window, QTabWidget& tabs);

}  // namespace blascope

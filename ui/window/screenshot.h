#pragma once

#include <filesystem>

class QWidget;

namespace blascope {

class MainWindow;

/// Call it before constructing the QApplication, which then needs no display.
void useOffscreenPlatform();

/// True once the case, any task and all background rendering have finished.
bool isIdle(const MainWindow& window);

/// Runs the event loop until `window` is idle, then saves it, or its open dialog, as a PNG. Throws InputError.
void saveScreenshot(QWidget& window, const std::filesystem::path& path);

}  // namespace blascope

#pragma once

class QMenu;
class QSettings;
class QWidget;

namespace blascope {

class VerdictPane;

/// Adds full screen, text size and the hidden diagnosis to `menu`. Their shortcuts also work while the menu bar of
/// `window` is hidden. The text size is restored from and saved in `settings`, unless that is null.
void addDemoCommands(QMenu* menu, QWidget& window, VerdictPane& verdictPane, QSettings* settings);

}  // namespace blascope

#pragma once

#include <QWidget>

#include "ui/core/session.h"

class QMenu;
class QStatusBar;

namespace blascope {

/// Fills the Run menu, and returns the device, Live and Run controls for the corner of the menu bar.
QWidget* addRunControls(Session& session, QMenu* menu);

/// Shows the device and the run's timings, or the progress of a long operation with its Cancel button.
void addRunStatus(Session& session, QStatusBar* bar);

}  // namespace blascope

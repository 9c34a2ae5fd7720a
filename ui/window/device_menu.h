#pragma once

#include "ui/core/session.h"

class QMenu;

namespace blascope {

/// Keeps `menu` listing the available devices: each GPU, the CPU model, and a remote worker.
void fillDeviceMenu(Session& session, QMenu* menu, QWidget* window);

}  // namespace blascope

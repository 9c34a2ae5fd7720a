#pragma once

#include <QStringList>

namespace blascope {

class MainWindow;

inline constexpr const char* builtInTourPath = ":/tours/built-in.tour";

bool isTourFile(const QString& path);

/// Presents `paths` in order, in a large font: a tour file contributes its steps, and any other file its results and
/// its fix. The tour has its own window and document, so the user's case, edits and undo history are unchanged. It
/// never runs host code. An invalid tour is reported in `mainWindow`.
void startTour(MainWindow& mainWindow, const QStringList& paths);

}  // namespace blascope

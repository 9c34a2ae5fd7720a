#pragma once

#include <QString>

class QMenu;

namespace blascope {

class CaseWindow;

/// Adds the Paste Code, Open Source File, Paste Matrix and Open Matrix File commands.
void addImportCommands(QMenu* menu, CaseWindow& window);

/// Opens the code or matrix dialog for dropped `text`.
void importText(const QString& text, CaseWindow& window);

/// True for a capture, a stored run, or source code that has a main function.
bool isTimelineFile(const QString& path);

/// Opens the timeline, or the dialog for a fragment or a matrix file, and runs no host code. Returns false for any
/// other `path`, which may be a case.
bool tryImportFile(const QString& path, CaseWindow& window);

}  // namespace blascope

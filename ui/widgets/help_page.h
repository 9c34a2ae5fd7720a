#pragma once

#include <QString>

#include "engine/analysis/diagnose/diagnosis.h"

class QMenu;
class QWidget;

namespace blascope {

/// The heading of the help page that explains findings of `kind`, or empty if there is none.
QString getHelpTopic(FindingKind kind);

/// Opens the help page beside the window of `sourceWidget`, at `topic` or at the top.
void showHelp(QWidget* sourceWidget, const QString& topic = {});

/// A link to the topic for a finding, or null.
QWidget* makeHelpLink(FindingKind kind);

/// Adds commands for the help page and for each of its headings.
void addHelpTopics(QMenu* menu);

}  // namespace blascope

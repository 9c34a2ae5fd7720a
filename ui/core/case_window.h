#pragma once

#include <QMainWindow>

#include "ui/core/session.h"

namespace blascope {

/// The part of the main window that panes and dialogs use.
class CaseWindow : public QMainWindow {
 public:
  virtual Session& getSession() const = 0;
  /// Asks before discarding edits. Returns false if the user cancels.
  virtual bool openCase(Case newCase) = 0;
};

}  // namespace blascope

#pragma once

#include <QTimer>
#include <memory>

#include "ui/core/document.h"

namespace blascope {

/// Keeps a copy of unsaved edits for recovery after a crash. Each window has its own locked directory.
class Autosave : public QObject {
 public:
  Autosave(Document& document, const QString& rootDirectory);
  /// A normal shutdown removes the directory.
  ~Autosave() override;

  /// Opens the autosave of a crashed window as unsaved edits; if `path` is set, only an autosave of that file. Returns
  /// false if there is none.
  bool restoreEdits(const QString& path = {});

 private:
  class LockedDirectory;

  void saveSnapshot();

  Document& document_;
  QString rootDirectory_;
  std::shared_ptr<LockedDirectory> directory_;
  QTimer debounceTimer_;
  bool isWriting_ = false, hasWarned_ = false;
};

}  // namespace blascope

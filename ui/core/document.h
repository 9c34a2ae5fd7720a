#pragma once

#include <QObject>
#include <QUndoStack>
#include <functional>

#include "engine/model/case/case.h"

namespace blascope {

/// The open case, its file, and the history of its edits.
class Document : public QObject {
  Q_OBJECT
 public:
  explicit Document(Case initialCase);
  ~Document() override;

  const Case& getCase() const { return case_; }
  /// Empty until the case has a file.
  const QString& getPath() const { return path_; }
  /// The digest of the file's bytes when it was last opened or saved. Empty if that is not known.
  const std::string& getFileDigest() const { return fileDigest_; }
  /// True if the file's contents no longer match getFileDigest().
  bool hasChangedOnDisk() const;
  /// True from opening a file that contains a kernel, which is executable code on a GPU, until trustKernel().
  bool hasUntrustedKernel() const { return isUntrusted_ && !case_.kernel.empty(); }
  void trustKernel() { isUntrusted_ = false; }
  bool isModified() const { return !history_.isClean(); }
  QUndoStack& getHistory() { return history_; }

  /// Consecutive edits with the same `mergeKey`, such as the keystrokes in one field, are one undo step.
  void edit(const QString& description, Case newCase, const void* mergeKey = nullptr);
  /// `change` modifies a copy of the case. If it throws InputError, failed() is emitted and nothing changes.
  void edit(const QString& description, const std::function<void(Case&)>& change, const void* mergeKey = nullptr);
  /// Replaces the case and clears the undo history. A case with a path or a digest comes from a file.
  void reset(Case newCase, const QString& path = {}, std::string fileDigest = {});

  /// Reads `path` on another thread, then emits replaced() or failed(). A concurrent edit keeps the old case.
  void open(const QString& path);
  /// Writes `path` on another thread while the window keeps painting. Emits failed() on error.
  bool save(const QString& path);

 signals:
  /// Emitted after every edit, undo, redo and reset.
  void changed();
  /// Emitted after changed() when a different case has been loaded.
  void replaced();
  void pathChanged();
  void failed(const QString& message);

 private:
  class EditCommand;

  Case case_;
  QString path_;
  std::string fileDigest_;
  QUndoStack history_;
  bool isUntrusted_ = false;
  int pendingOpenId_ = 0, lastOpenId_ = 0;
};

}  // namespace blascope

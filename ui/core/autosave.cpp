#include "ui/core/autosave.h"

#include <QDir>
#include <QLockFile>
#include <QUuid>
#include <mutex>

#include "engine/core/base/error.h"
#include "engine/core/base/files.h"
#include "engine/model/case/case_file.h"
#include "ui/core/background.h"
#include "ui/core/text.h"

namespace blascope {

class Autosave::LockedDirectory {
 public:
  explicit LockedDirectory(const QString& path) : path_(path), lock_(path + ".lock") {
    lock_.setStaleLockTime(0);  // The lock becomes stale only when its owner process exits.
  }

  bool tryLock() { return lock_.isLocked() || lock_.tryLock(); }
  std::filesystem::path getFilePath(const char* name) const { return toNativePath(QDir(path_).filePath(name)); }

  /// If `unsavedCase` is empty, removes the directory.
  void writeSnapshot(const std::optional<Case>& unsavedCase, const QString& originPath,
                     const std::string& originDigest) {
    const std::lock_guard guard(mutex_);
    if (isClosed_ || !unsavedCase) return void(QDir(path_).removeRecursively());
    QDir().mkpath(QFileInfo(path_).path());
    if (!tryLock()) throw InputError("cannot lock {}", path_.toStdString());
    QDir().mkdir(path_);
    QFile::setPermissions(path_, QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
    writeFileAtomically(getFilePath("origin"), originPath.toStdString());
    writeCase(*unsavedCase, getFilePath("case.toml"));
    writeFileAtomically(getFilePath("origin-digest"), originDigest);
  }

  void close() {
    const std::lock_guard guard(mutex_);
    isClosed_ = true;
    QDir(path_).removeRecursively();
  }

 private:
  QString path_;
  QLockFile lock_;
  std::mutex mutex_;
  bool isClosed_ = false;
};

Autosave::Autosave(Document& document, const QString& rootDirectory)
    : document_(document),
      rootDirectory_(rootDirectory),
      directory_(
          std::make_shared<LockedDirectory>(QDir(rootDirectory).filePath(QUuid::createUuid().toString(QUuid::Id128)))) {
  debounceTimer_.setSingleShot(true);
  debounceTimer_.setInterval(300);
  connect(&debounceTimer_, &QTimer::timeout, this, &Autosave::saveSnapshot);
  const auto scheduleSave = [this] {
    if (!debounceTimer_.isActive()) debounceTimer_.start();
  };
  connect(&document, &Document::changed, this, scheduleSave);
  connect(&document.getHistory(), &QUndoStack::cleanChanged, this, scheduleSave);
}

Autosave::~Autosave() { directory_->close(); }

void Autosave::saveSnapshot() {
  if (std::exchange(isWriting_, true)) return debounceTimer_.start();
  const auto unsavedCase = document_.isModified() ? std::optional(document_.getCase()) : std::nullopt;
  runInBackground(
      this,
      [this, directory = directory_, unsavedCase, originPath = document_.getPath(),
       digest = document_.getFileDigest()] {
        directory->writeSnapshot(unsavedCase, originPath, digest);
        return [this] { isWriting_ = false; };
      },
      [this](const QString& message) {
        isWriting_ = false;
        if (!std::exchange(hasWarned_, true)) emit document_.failed("Unsaved edits could not be autosaved: " + message);
      });
}

bool Autosave::restoreEdits(const QString& path) {
  for (const QFileInfo& entry : QDir(rootDirectory_).entryInfoList(QDir::Dirs | QDir::NoDotAndDotDot, QDir::Time)) {
    auto orphan = std::make_shared<LockedDirectory>(entry.filePath());
    if (entry.fileName().endsWith(".unread") || !orphan->tryLock()) continue;
    if (!QDir(entry.filePath()).exists("case.toml")) {
      orphan->close();
      continue;
    }
    try {
      const QString originPath = QString::fromStdString(readFile(orphan->getFilePath("origin"), maxCaseFileBytes));
      if (!path.isEmpty() && originPath != QFileInfo(path).absoluteFilePath()) continue;
      const std::filesystem::path digestFile = orphan->getFilePath("origin-digest");
      document_.reset(readCase(orphan->getFilePath("case.toml")), originPath,
                      exists(digestFile) ? readFile(digestFile, maxCaseFileBytes) : "");
      document_.getHistory().resetClean();
      directory_ = std::move(orphan);
      return true;
    } catch (const InputError&) {
      QDir().rename(entry.filePath(), entry.filePath() + ".unread");
      emit document_.failed("Unsaved work in " + entry.filePath() +
                            ".unread could not be opened: " + getCurrentErrorMessage());
    }
  }
  return false;
}

}  // namespace blascope

#include "ui/core/document.h"

#include <QEventLoop>
#include <QFile>
#include <QFileInfo>

#include "engine/core/base/error.h"
#include "engine/core/base/files.h"
#include "engine/model/case/assumptions.h"
#include "engine/model/case/case_file.h"
#include "ui/core/background.h"
#include "ui/core/text.h"

namespace blascope {
namespace {

/// Empty if `path` is not a regular file that can be read as a case.
std::string computeFileDigest(const QString& path) {
  try {
    return QFileInfo(path).isFile() ? computeDigest(readFile(toNativePath(path), maxCaseFileBytes, FileRole::internal))
                                    : "";
  } catch (const InputError&) {
    return "";
  }
}

}  // namespace

class Document::EditCommand : public QUndoCommand {
 public:
  EditCommand(Document& document, const QString& description, Case newCase, const void* mergeKey)
      : QUndoCommand(description),
        document_(document),
        before_(document.case_),
        after_(std::move(newCase)),
        mergeKey_(mergeKey) {}

  void undo() override { applyVersion(before_); }
  void redo() override { applyVersion(after_); }
  int id() const override { return mergeKey_ ? 1 : -1; }

  bool mergeWith(const QUndoCommand* command) override {
    const auto& nextEdit = static_cast<const EditCommand&>(*command);
    if (nextEdit.mergeKey_ != mergeKey_ || nextEdit.text() != text()) return false;
    after_ = nextEdit.after_;
    setObsolete(after_ == before_);
    return true;
  }

 private:
  void applyVersion(const Case& version) {
    document_.case_ = version;
    document_.pendingOpenId_ = 0;
    emit document_.changed();
  }

  Document& document_;
  Case before_, after_;
  const void* mergeKey_;
};

Document::Document(Case initialCase) : case_(std::move(initialCase)) { case_.lines.clear(); }

Document::~Document() { history_.disconnect(); }

void Document::edit(const QString& description, Case newCase, const void* mergeKey) {
  if (newCase == case_) return;
  removeStatedAssumptions(case_, newCase);
  history_.push(new EditCommand(*this, description, std::move(newCase), mergeKey));
}

void Document::edit(const QString& description, const std::function<void(Case&)>& change, const void* mergeKey) {
  Case newCase = case_;
  try {
    change(newCase);
  } catch (const InputError&) {
    emit failed(getCurrentErrorMessage());
    return;
  }
  edit(description, std::move(newCase), mergeKey);
}

bool Document::hasChangedOnDisk() const {
  return QFileInfo(path_).isFile() && (fileDigest_.empty() || computeFileDigest(path_) != fileDigest_);
}

void Document::reset(Case newCase, const QString& path, std::string fileDigest) {
  case_ = std::move(newCase);
  case_.lines.clear();  // The window shows no file text for line numbers to refer to.
  path_ = path;
  fileDigest_ = std::move(fileDigest);
  isUntrusted_ = (!path.isEmpty() || !fileDigest_.empty()) && !case_.kernel.empty();
  pendingOpenId_ = 0;
  history_.clear();
  emit changed();
  emit replaced();
  emit pathChanged();
}

void Document::open(const QString& path) {
  pendingOpenId_ = ++lastOpenId_;
  runInBackground(
      this,
      [this, path, requestId = pendingOpenId_] {
        const std::string digest = computeFileDigest(path);  // Before reading, to detect a concurrent write.
        return [this, path, requestId, digest, loadedCase = readCase(toNativePath(path))] {
          if (requestId == pendingOpenId_)
            reset(loadedCase, QFileInfo(path).absoluteFilePath(), digest);
          else if (requestId == lastOpenId_)
            emit failed(path + " was not opened: the case changed meanwhile.");
        };
      },
      [this, requestId = pendingOpenId_](const QString& message) {
        if (requestId == pendingOpenId_) pendingOpenId_ = 0;
        emit failed(message);
      });
}

bool Document::save(const QString& path) {
  QEventLoop loop;
  std::optional<QString> error;
  const Case savedCase = case_;
  runInBackground(
      &loop,
      [&loop, savedCase, path] {
        writeCase(savedCase, toNativePath(path));
        return [&loop] { loop.quit(); };
      },
      [&](const QString& message) {
        error = message;
        loop.quit();
      });
  if (loop.exec(QEventLoop::ExcludeUserInputEvents) != 0) return false;
  if (error) {
    emit failed(*error);
    return false;
  }
  if (savedCase == case_) path_ = QFileInfo(path).absoluteFilePath();
  if (path_ == QFileInfo(path).absoluteFilePath()) fileDigest_ = computeFileDigest(path);
  if (savedCase == case_) {
    history_.setClean();
    emit pathChanged();
  }
  return true;
}

}  // namespace blascope

#include "moc_document.cpp"

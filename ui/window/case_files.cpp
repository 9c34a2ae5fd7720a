#include "ui/window/case_files.h"

#include <QAbstractButton>
#include <QFileDialog>
#include <QMenu>
#include <QMessageBox>
#include <QSettings>

#include "engine/analysis/synthesis/operation.h"
#include "ui/core/case_window.h"
#include "ui/core/text.h"
#include "ui/dialogs/import_commands.h"
#include "ui/widgets/controls.h"

namespace blascope {

constexpr int maxRecentFiles = 8;
constexpr auto caseFilter = "Cases (*.toml);;All files (*)";
constexpr auto openFilter = "Cases, programs and captures (*.toml *.cu *.capture);;All files (*)";

CaseFiles::CaseFiles(Document& document, QSettings* settings, QWidget* window)
    : QObject(window), document_(document), settings_(settings), window_(window) {
  connect(&document, &Document::pathChanged, this, &CaseFiles::addRecentFile);
  addRecentFile();
}

void CaseFiles::addFileActions(QMenu* menu) {
  addCommand(menu, "&New", QKeySequence::New, [this] {
    if (confirmDiscard()) document_.reset(makeDefaultCase());
  });
  addCommand(menu, "&Open…", QKeySequence::Open, [this] {
    if (const QString path = QFileDialog::getOpenFileName(window_, "Open a case, a program or a capture",
                                                          getDefaultDirectory(), openFilter);
        !path.isEmpty() && !tryImportFile(path, dynamic_cast<CaseWindow&>(*window_)))
      open(path);
  });
  QMenu* recentMenu = menu->addMenu("Open &Recent");
  connect(menu, &QMenu::aboutToShow, this, [this, recentMenu] { fillRecentMenu(recentMenu); });
  menu->addSeparator();
  addCommand(menu, "&Save", QKeySequence::Save, [this] { save(); });
  addCommand(menu, "Save &As…", Qt::CTRL | Qt::SHIFT | Qt::Key_S, [this] { saveAs(); });
}

bool CaseFiles::confirmDiscard() {
  if (!document_.isModified()) return true;
  QMessageBox messageBox(QMessageBox::Warning, "Unsaved edits", "This case has edits that are not saved.",
                         QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel, window_);
  messageBox.setDefaultButton(QMessageBox::Save);
  const int answer = messageBox.exec();
  return answer == QMessageBox::Discard || (answer == QMessageBox::Save && save());
}

void CaseFiles::open(const QString& path) {
  if (confirmDiscard()) document_.open(path);
}

bool CaseFiles::save() {
  if (document_.getPath().isEmpty()) return saveAs();
  if (!document_.hasChangedOnDisk()) return document_.save(document_.getPath());
  QMessageBox messageBox(QMessageBox::Warning, "File changed on disk",
                         QFileInfo(document_.getPath()).fileName() +
                             " has changed on disk since it was opened or saved. Replacing it discards those changes.",
                         QMessageBox::Save | QMessageBox::Yes | QMessageBox::Cancel, window_);
  messageBox.setTextFormat(Qt::PlainText);
  messageBox.button(QMessageBox::Save)->setText("Save &As…");
  messageBox.button(QMessageBox::Yes)->setText("&Replace");
  messageBox.setDefaultButton(QMessageBox::Cancel);
  const int answer = messageBox.exec();
  return answer == QMessageBox::Yes ? document_.save(document_.getPath()) : answer == QMessageBox::Save && saveAs();
}

bool CaseFiles::saveAs() {
  QFileDialog dialog(window_, "Save the case", getDefaultDirectory(), caseFilter);
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.setDefaultSuffix("toml");
  dialog.selectFile(document_.getPath().isEmpty() ? "case.toml" : document_.getPath());
  return dialog.exec() == QDialog::Accepted && document_.save(dialog.selectedFiles().constFirst());
}

QString CaseFiles::getDefaultDirectory() const {
  return getRecentFiles().isEmpty() ? QString() : QFileInfo(getRecentFiles().first()).path();
}

QStringList CaseFiles::getRecentFiles() const {
  if (!settings_) return {};
  settings_->sync();  // Another window may have added recent files.
  return settings_->value("recentFiles").toStringList();
}

void CaseFiles::addRecentFile() {
  if (!settings_ || document_.getPath().isEmpty()) return;
  QStringList paths = getRecentFiles();
  paths.removeAll(document_.getPath());
  paths.prepend(document_.getPath());
  settings_->setValue("recentFiles", paths.mid(0, maxRecentFiles));
}

void CaseFiles::fillRecentMenu(QMenu* menu) {
  menu->clear();
  for (const QString& path : getRecentFiles())
    addCommand(menu, escapeMnemonics(path), {}, [this, path] { open(path); });
  menu->setEnabled(!menu->isEmpty());
  if (menu->isEmpty()) return;
  menu->addSeparator();
  addCommand(menu, "&Clear the List", {}, [this] { settings_->remove("recentFiles"); });
}

}  // namespace blascope

#include "ui/window/gallery.h"

#include <QDir>
#include <QFileDialog>
#include <QMenu>

#include "engine/core/base/error.h"
#include "engine/model/case/case_file.h"
#include "ui/core/text.h"
#include "ui/widgets/controls.h"
#include "ui/window/gallery_dialog.h"
#include "ui/window/main_window.h"
#include "ui/window/tour.h"

namespace blascope {
namespace {

void addCases(QMenu* menu, const QStringList& names, const QString& glyph, MainWindow& window) {
  for (const QString& name : names) {
    const Case loadedCase = loadGalleryCase(name);
    QAction* action = addCommand(menu, glyph + escapeMnemonics(toQString(loadedCase.title)), {},
                                 [&window, loadedCase] { window.openCase(loadedCase); });
    action->setToolTip(toHtml(toQString(loadedCase.lesson)));
  }
}

}  // namespace

std::vector<GalleryGroup> listGalleryGroups() {
  std::vector<GalleryGroup> groups;
  for (const QFileInfo& directory : QDir(":/gallery").entryInfoList(QDir::Dirs, QDir::Name)) {
    GalleryGroup& group = groups.emplace_back();
    group.title = directory.fileName().section('-', 1).replace('-', ' ');
    group.title[0] = group.title[0].toUpper();
    for (const QFileInfo& file : QDir(directory.filePath()).entryInfoList({"*.toml"}, QDir::Files, QDir::Name))
      (file.fileName().startsWith("right-") ? group.idioms : group.mistakes)
          << directory.fileName() + "/" + file.baseName();
  }
  return groups;
}

QString getGalleryPath(const QString& name) { return ":/gallery/" + name + ".toml"; }

Case loadGalleryCase(const QString& name) { return parseCase(readResource(getGalleryPath(name))); }

std::string readResource(const QString& path) {
  QFile file(path);
  if (!file.open(QIODevice::ReadOnly)) throw InputError("there is no resource {}", path.toStdString());
  return file.readAll().toStdString();
}

void fillGalleryMenu(QMenu* menu, MainWindow& window) {
  addCommand(menu, "&Browse…", Qt::CTRL | Qt::SHIFT | Qt::Key_G, [&window] {
    auto* dialog = new GalleryDialog(window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->open();
  });
  addCommand(menu, "&Tour", Qt::Key_F9, [&window] { startTour(window, {builtInTourPath}); });
  addCommand(menu, "Tour of &Files…", Qt::SHIFT | Qt::Key_F9, [&window] {
    startTour(window, QFileDialog::getOpenFileNames(&window, "Choose a tour, or several cases", {},
                                                    "Tours and cases (*.tour *.toml);;All files (*)"));
  });
  menu->addSeparator();
  for (const GalleryGroup& group : listGalleryGroups()) {
    QMenu* submenu = menu->addMenu(group.title);
    submenu->setToolTipsVisible(true);
    // The cases are loaded when the submenu is first shown, so that they add nothing to the startup time.
    QObject::connect(submenu, &QMenu::aboutToShow, submenu, [submenu, group, &window] {
      if (!submenu->isEmpty()) return;
      addCases(submenu, group.mistakes, "✗  ", window);
      submenu->addSeparator();
      addCases(submenu, group.idioms, "✓  ", window);
    });
  }
}

}  // namespace blascope

#pragma once

#include <QStringList>
#include <vector>

#include "engine/model/case/case.h"

class QMenu;

namespace blascope {

class MainWindow;

struct GalleryGroup {
  QString title;
  QStringList mistakes, idioms;  ///< Names for loadGalleryCase().
};

/// One group for each directory of resources/gallery. A file whose name starts with "right-" is an idiom.
std::vector<GalleryGroup> listGalleryGroups();
/// `name` is the path in resources/gallery, without ".toml".
QString getGalleryPath(const QString& name);
/// Throws InputError.
Case loadGalleryCase(const QString& name);

inline bool isResourcePath(const QString& path) { return path.startsWith(":/"); }
/// Throws InputError.
std::string readResource(const QString& path);

/// Adds the thumbnails, the tours, and a submenu for each group.
void fillGalleryMenu(QMenu* menu, MainWindow& window);

}  // namespace blascope

#pragma once

#include <QObject>

#include "ui/core/document.h"

class QMenu;
class QSettings;

namespace blascope {

/// New, Open, Save and the recent files, with their dialogs.
class CaseFiles : public QObject {
 public:
  /// `settings` may be null.
  CaseFiles(Document& document, QSettings* settings, QWidget* window);

  void addFileActions(QMenu* menu);
  /// Offers to save any edits. Returns false if the user cancels.
  bool confirmDiscard();
  void open(const QString& path);

 private:
  bool save();
  bool saveAs();
  QString getDefaultDirectory() const;
  QStringList getRecentFiles() const;
  void addRecentFile();
  void fillRecentMenu(QMenu* menu);

  Document& document_;
  QSettings* settings_;
  QWidget* window_;
};

}  // namespace blascope

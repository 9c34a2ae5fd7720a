#pragma once

#include "ui/core/case_window.h"

class QSettings;
class QSplitter;
class QTabWidget;

namespace blascope {

class CaseFiles;
class SetupColumn;
class VerdictPane;

class MainWindow : public CaseWindow {
 public:
  /// If `settings` is null, nothing is persisted.
  explicit MainWindow(Session& session, QSettings* settings = nullptr);

  Session& getSession() const override { return session_; }
  bool openCase(Case newCase) override;
  /// `title` is case-insensitive. Returns false if no tab has it.
  bool showTab(const QString& title);
  QStringList getTabTitles() const;
  /// Opens or closes the diagnosis under the verdict.
  void setDetailsVisible(bool visible);
  void setVisible(bool visible) override;

 protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  void addTabs();
  void addMenus();
  void addEditMenu();
  void addViewMenu();
  void addSetupCommands(QMenu* menu);
  void updateTitle();
  void restoreSettings();
  void saveSettings();

  Session& session_;
  QSettings* settings_;
  CaseFiles* files_;
  QSplitter* splitter_;
  SetupColumn* setupColumn_;
  QAction* setupAction_;
  VerdictPane* verdictPane_;
  QTabWidget* tabs_;
  int pendingTab_ = -1;  ///< A tab requested while hidden, because its case may still be loading.
};

}  // namespace blascope

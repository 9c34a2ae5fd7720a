#pragma once

#include <QFileSystemWatcher>
#include <QTimer>
#include <QWidget>

#include "engine/frontend/program/run_program.h"
#include "ui/timeline/timeline.h"

class QCheckBox;
class QLineEdit;
class QPushButton;

namespace blascope {

class CaseWindow;
class Label;

/// The controls of a program's source. This is the only part of the window that executes host code, and it does so only
/// for its Run button, or for a change of the source while Watch is on.
class ProgramBar : public QWidget {
 public:
  /// `onLoaded` receives the source, and then the outcome of each run. `onImport` opens the import dialog.
  ProgramBar(const QString& path, CaseWindow& window, std::function<void(TimelinePtr)> onLoaded,
             std::function<void()> onImport);
  ~ProgramBar() override;

  /// Sets the formula that later runs are checked against.
  void setAnswers(Answers answers) { answers_ = std::move(answers); }

 private:
  QLineEdit* makeField(const QString& name, const QString& placeholder);
  program::RunOptions makeOptions() const;
  void loadSource();
  void startRun();
  void finishRun(const TimelinePtr& timeline, const QString& status);
  void saveRun();
  /// Returns true if a file was not being watched.
  bool watchFiles();
  void handleFileChange();
  void updateControls();

  QString path_;
  CaseWindow& window_;
  std::function<void(TimelinePtr)> onLoaded_;
  TimelinePtr timeline_;
  Answers answers_;
  std::shared_ptr<TaskContext> task_;  ///< Null unless the program is being compiled or run.
  bool isRerunPending_ = false;
  QFileSystemWatcher watcher_;
  QTimer changeTimer_;

  QPushButton *runButton_, *cancelButton_, *saveButton_;
  QCheckBox* watchBox_;
  QLineEdit *arguments_, *includeDirectories_, *definitions_, *otherSources_;
  Label* status_;
};

}  // namespace blascope

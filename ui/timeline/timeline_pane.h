#pragma once

#include <QWidget>

#include "ui/timeline/timeline.h"

class QPlainTextEdit;
class QSplitter;
class QTabWidget;
class QTextBrowser;
class QTreeView;

namespace blascope {

class Banner;
class BufferPanel;
class CaseWindow;
class Label;
class ProgramBar;
class ResultForm;
class SourceView;
class StepModel;
class StepOpener;

/// The steps of a run or a capture, beside the source, the findings and the buffers of the current one.
class TimelinePane : public QWidget {
 public:
  /// `onStepOpened` is called after a step has become the window's case.
  TimelinePane(CaseWindow& window, std::function<void()> onStepOpened);
  ~TimelinePane() override;

  void loadCapture(const QString& path);
  /// Shows the source and the controls that run it.
  void loadProgram(const QString& path, std::function<void()> onImport);

 private:
  QWidget* makeStepColumn();
  QWidget* makeSourceColumn();
  QTextBrowser* makeBrowser(const QString& name);
  void showTimeline(TimelinePtr timeline);
  void showReport(TimelineReport report);
  void showOutput();
  void resizeColumns();
  void selectStep(Index step);
  void showStep(Index step);
  void showLine(Index file, Index line);
  void selectNextStepAtLine(Index line);
  void followLink(const QUrl& link);
  void updateTexts();

  CaseWindow& window_;
  std::shared_ptr<TaskContext> task_ = std::make_shared<TaskContext>();
  TimelinePtr timeline_;
  TimelineReport report_;  ///< The timeline's, with any formula that the user has checked since.
  Index step_ = -1, file_ = -1;

  ProgramBar* programBar_ = nullptr;
  Banner* banner_;
  StepModel* model_;
  QTreeView* stepView_;
  QTabWidget* details_;
  QTextBrowser *stepText_, *resultsText_;
  ResultForm* resultForm_;
  QPlainTextEdit* output_;
  Label* fileLabel_;
  SourceView* sourceView_;
  BufferPanel* bufferPanel_;
  StepOpener* stepOpener_;
  QSplitter* columns_;
};

}  // namespace blascope
